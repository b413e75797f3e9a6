#pragma once

#include <cmath>

#include <mensura/core/check.hpp>
#include <mensura/core/reporting.hpp>

namespace mensura::detail {

struct TrainingPlan {
  Index batch_size = 0;
  Index steps = 0;
  double learning_rate = 1;  ///< A factor on the map's own step sizes.
  double noise = 0;
  /// For a start that is a model in its own right: go back to it if training does worse.
  bool keep_better_start = false;
  /// Then a short fit is the beginning of a long one.
  bool has_constant_rate = false;
  Index probed_batches = 8;  ///< For the first loss and the last.
};

/// How much training a learner takes, unless its options say.
struct TrainingEffort {
  Index passes = 0;  ///< Over the supervision.
  Index most_steps = 0;
  /// The nearer a batch's neighbours are to the true ones, the finer the metric that it learns. So
  /// for rows of up to 64 columns, which are cheap, batches may grow to this.
  Index largest_batch = 0;
  /// Where a step compares all pairs of its rows, bounding their sum over a fit keeps the time of
  /// large batches from growing faster than the rows. The fewer steps are then longer.
  double most_pairs = 1e18;
};

/// The plan of a learner with the options `batch_size`, `steps`, `learning_rate` and `noise`, for
/// supervision that names `count` rows of so many `columns`. An automatic batch grows as the square
/// root of the count, and for narrow rows up to a seventh of the count. The steps are enough for
/// the planned passes over the rows, within limits that keep any fit to seconds.
template <class Options>
TrainingPlan plan_training(const Options& options, Index count, Index columns,
                           const TrainingEffort& effort, Report& report) {
  check_at_least(options.steps, 0, "steps");
  check_at_least(options.batch_size, 4, "batch_size");
  check_positive(options.learning_rate, "learning_rate");
  check_between(options.noise, 0, 100, "noise");
  const Index by_root =
      std::clamp<Index>(round_up(static_cast<Index>(6 * std::sqrt(count)), 96), 288, 768);
  const Index suited = std::max(
      by_root, std::min(round_up(count / 7, 96), columns <= 64 ? effort.largest_batch : 0));
  const Index batch_size =
      std::min(choose(options.batch_size, std::min(suited, count), "batch_size", report), count);
  check_matrix_fits<double>(batch_size, batch_size, "batch_size");
  const Index affordable =
      std::llround(effort.most_pairs / square(static_cast<double>(batch_size)));
  const Index wanted = std::min(effort.passes * count / batch_size, effort.most_steps);
  const Index automatic = std::max<Index>(std::min(wanted, affordable), 300);
  const Index steps = choose(options.steps, automatic, "steps", report);
  const double cut = options.steps ? 1 : std::clamp(1.0 * wanted / steps, 1.0, 2.0);
  return {batch_size, steps, options.learning_rate * std::sqrt(cut), options.noise};
}

}  // namespace mensura::detail
