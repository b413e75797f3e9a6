#pragma once

#include <cmath>

#include <mensura/core/check.hpp>
#include <mensura/core/report.hpp>

namespace mensura::detail {

struct TrainingPlan {
  Index batch_size = 0;
  Index steps = 0;
  double learning_rate = 1;  ///< A factor on the map's own step sizes.
  double noise = 0;
  /// For a start that is a model in its own right: go back to it if training does worse.
  bool keep_better_start = false;
};

/// How much training a learner takes, unless its options say.
struct TrainingEffort {
  Index passes = 0;  ///< Over the supervision.
  /// The nearer a batch's neighbours are to the true ones, the finer the metric that it learns. So
  /// where rows are cheap, batches may grow to this.
  Index largest_batch = 0;
};

/// `TrainingEffort::largest_batch` for rows of so many columns.
constexpr Index batch_limit(Index columns, Index for_narrow_rows) {
  return columns <= 64 ? for_narrow_rows : 0;
}

/// The plan of a learner with the options `batch_size`, `steps`, `learning_rate` and `noise`, for
/// supervision that names `count` rows. Automatic batches grow as its square root; where rows are
/// cheap, on to a seventh of it. The steps make the passes over at most 16,000 rows, so that beyond
/// that a fit takes no longer.
template <class Options>
TrainingPlan plan_training(const Options& options, Index count, const TrainingEffort& effort,
                           Report& report) {
  check_at_least(options.steps, 0, "steps");
  check_at_least(options.batch_size, 4, "batch_size");
  check_positive(options.learning_rate, "learning_rate");
  check_between(options.noise, 0, 100, "noise");
  const Index by_root =
      std::clamp<Index>(round_up(static_cast<Index>(6 * std::sqrt(count)), 96), 288, 768);
  const Index suited = std::max(by_root, std::min(round_up(count / 7, 96), effort.largest_batch));
  const Index batch_size =
      std::min(choose(options.batch_size, std::min(suited, count), "batch_size", report), count);
  check_matrix_fits<double>(batch_size, batch_size, "batch_size");
  const Index rows_seen = effort.passes * std::min<Index>(count, 16000);
  const Index automatic = std::clamp<Index>(rows_seen / batch_size, 300, 20 * effort.passes);
  const Index steps = choose(options.steps, automatic, "steps", report);
  return {batch_size, steps, options.learning_rate, options.noise};
}

}  // namespace mensura::detail
