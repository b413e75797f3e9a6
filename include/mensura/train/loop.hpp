#pragma once

#include <array>
#include <vector>

#include <mensura/numeric/adam.hpp>
#include <mensura/train/objective.hpp>
#include <mensura/train/training_rows.hpp>

namespace mensura::detail {

/// The model's half of training: a differentiable map from rows to embeddings.
///
/// A step is `begin_step`, then `forward` and later `backward` for each part of the batch, on any
/// threads, then `end_step`.
template <class Map>
concept TrainableMap =
    requires(Map& map, Random* dropout, Index part, Vector<typename Map::Scalar>& gradient,
             ConstView<typename Map::Scalar> in, View<typename Map::Scalar> out) {
      { map.parameters() } -> std::same_as<Vector<typename Map::Scalar>&>;
      { map.step_sizes() } -> std::same_as<Vector<typename Map::Scalar>>;
      // Returns the width of this step's embeddings. Without random numbers there is no dropout.
      { map.begin_step(dropout) } -> std::same_as<Index>;
      map.forward(part, in, out);
      map.backward(part, in, in);  // The rows, and the slope in their embeddings.
      // Sums the parts into `gradient`, adds the slope of the penalty, and returns the penalty.
      { map.end_step(part, gradient) } -> std::same_as<double>;
    };

/// Computes the loss and the gradient of one batch after another, in the same buffers.
template <TrainableMap Map>
class BatchEvaluator {
 public:
  using S = typename Map::Scalar;

  BatchEvaluator(Map& map, Objective<S>& objective, const TrainingRows<S>& rows, int threads)
      : map_(map), objective_(objective), rows_(rows), threads_(threads) {}

  /// From now on, a regularised batch's rows are moved by random vectors of about this length.
  void set_noise(double length, Random& random) {
    // Drawing numbers afresh would cost more than the step; windows into one pool do as well.
    constexpr Index windows = 1 << 14;
    if (length == 0) return;
    noise_ = random.normal_matrix<S>(1, windows + rows_.cols()) *
             static_cast<S>(length / std::sqrt(rows_.cols()));
  }

  /// Draws a batch. Returns its loss with the map's penalty, whose slope is then in `gradient()`.
  /// In a team each process draws its own, and both are means over all, weighted by their rows.
  Loss evaluate(Random& random, bool regularised) {
    const Shard shard = rows_.shard();
    if (shard.team == nullptr) return evaluate_own(random, regularised);
    Loss loss;
    gradient_.setZero(map_.parameters().size());
    if (rows_.rows() > 0) loss = evaluate_own(random, regularised);
    const double share = static_cast<double>(rows_.rows()) / static_cast<double>(shard.total);
    gradient_ *= static_cast<S>(share);
    shard.sum_all(gradient_);
    std::array totals{share * loss.value, static_cast<double>(loss.violations)};
    shard.sum_all(totals);
    return {totals[0], std::llround(totals[1])};
  }

  /// The plain loss on the few batches that `seed` stands for.
  Loss probe(std::uint64_t seed) {
    const auto per_pass =
        std::llround(rows_.shard().sum(static_cast<double>(objective_.batches_per_pass())));
    const Index batches = std::clamp<Index>(per_pass, 1, 8);
    Random random(seed);
    objective_.restart();
    Loss total;
    for (Index b = 0; b < batches; ++b) total += evaluate(random, false);
    total.value /= static_cast<double>(batches);
    return total;
  }

  [[nodiscard]] const Vector<S>& gradient() const { return gradient_; }

 private:
  Loss evaluate_own(Random& random, bool regularised) {
    const std::span<const Index> batch = objective_.draw(random);
    const Index count = std::ssize(batch);
    offsets_.resize(regularised && noise_.size() > 0 ? count : 0);
    for (Index& offset : offsets_) offset = random.below(noise_.size() - rows_.cols());
    inputs_.resize(count, rows_.cols());
    embeddings_.resize(count, map_.begin_step(regularised ? &random : nullptr));

    for_each_block(count, part_size(count), threads_, [&](Block part) {
      auto inputs = inputs_.middleRows(part.first, part.size);
      rows_.gather(batch.subspan(part.first, part.size), inputs);
      for (Index i = 0; i < part.size && !offsets_.empty(); ++i) {
        inputs.row(i) += noise_.segment(offsets_[part.first + i], inputs.cols());
      }
      map_.forward(part.index, inputs, embeddings_.middleRows(part.first, part.size));
    });
    Loss loss = objective_.evaluate(embeddings_, slopes_, threads_);
    for_each_block(count, part_size(count), threads_, [&](Block part) {
      map_.backward(part.index, inputs_.middleRows(part.first, part.size),
                    slopes_.middleRows(part.first, part.size));
    });
    loss.value += map_.end_step(ceil_divide(count, part_size(count)), gradient_);
    return loss;
  }

  Map& map_;
  Objective<S>& objective_;
  const TrainingRows<S>& rows_;
  int threads_;
  RowVector<S> noise_;
  std::vector<Index> offsets_;
  Matrix<S> inputs_;
  Matrix<S> embeddings_;
  Matrix<S> slopes_;
  Vector<S> gradient_;
};

struct TrainingPlan {
  Index batch_size = 0;
  Index steps = 0;
  double learning_rate = 1;  ///< A factor on the map's own step sizes.
  double noise = 0;
  /// For a start that is a model in its own right: go back to it if training does worse.
  bool keep_better_start = false;
};

/// The nearer a batch's neighbours are to the true ones, the finer the metric that it learns. Rows
/// of up to this many columns are cheap enough for large batches.
inline constexpr Index narrow_rows = 64;

/// The plan of a learner with the options `batch_size`, `steps`, `learning_rate` and `noise`, for
/// supervision that names `count` rows. Automatic batches grow as its square root; where rows are
/// cheap, on to a seventh of it, up to `roomy_batch`. The steps make about `passes` passes, within
/// limits that keep any fit to seconds.
template <class Options>
TrainingPlan plan_training(const Options& options, Index count, Index passes, Report& report,
                           Index roomy_batch = 0) {
  check_at_least(options.steps, 0, "steps");
  check_at_least(options.batch_size, 4, "batch_size");
  check_positive(options.learning_rate, "learning_rate");
  check_between(options.noise, 0, 100, "noise");
  const Index by_root =
      std::clamp<Index>(round_up(static_cast<Index>(6 * std::sqrt(count)), 96), 288, 768);
  const Index suited = std::max(by_root, std::min(round_up(count / 7, 96), roomy_batch));
  const Index batch_size =
      std::min(choose(options.batch_size, std::min(suited, count), "batch_size", report), count);
  check_memory(square(static_cast<double>(batch_size)) * sizeof(double), "batch_size");
  const Index steps =
      choose(options.steps, std::clamp<Index>(passes * count / batch_size, 300, 20 * passes),
             "steps", report);
  return {batch_size, steps, options.learning_rate, options.noise};
}

/// The one training loop. It leaves the trained parameters in `map`, and adds to `report`.
template <TrainableMap Map, class S = typename Map::Scalar>
void train(Map& map, Objective<S>& objective, const TrainingRows<S>& rows, const TrainingPlan& plan,
           Random& shared_random, const Control& control, Report& report) {
  const Shard shard = rows.shard();
  Random random(shared_random.bits() + shard.first);  // Each process has its own batches and noise.
  BatchEvaluator<Map> evaluator(map, objective, rows, thread_count(control));
  evaluator.set_noise(plan.noise, random);
  const std::uint64_t probe_seed = random.bits();
  const Loss first = evaluator.probe(probe_seed);
  if (!is_finite(first.value)) fail<DataError>("the loss of the starting metric overflows");

  Vector<S>& parameters = map.parameters();
  const Vector<S> start = parameters;
  Vector<S> last_good = start;
  Adam<S> adam(map.step_sizes() * static_cast<S>(plan.learning_rate), plan.steps);
  report.stop_reason = StopReason::completed;
  for (Index step = 1; step <= plan.steps; ++step) {
    if (shard.should_stop(control)) {
      report.stop_reason = StopReason::stopped;
      break;
    }
    const double loss = evaluator.evaluate(random, true).value;
    const Vector<S>& gradient = evaluator.gradient();
    if (!is_finite(loss) || !all_finite(std::span(gradient.data(), gradient.size()))) {
      report.stop_reason = StopReason::diverged;
      parameters = last_good;
      break;
    }
    last_good = parameters;
    adam.step(parameters, gradient);
    ++report.steps;
    notify(control, {"training", step, plan.steps, loss});
  }

  Loss last = evaluator.probe(probe_seed);
  if (!is_finite(last.value)) report.stop_reason = StopReason::diverged;
  const bool distrusted = plan.keep_better_start || report.stop_reason == StopReason::diverged;
  if (distrusted && (!is_finite(last.value) || last.value > first.value)) {
    parameters = start;
    last = first;
  }
  if (report.stop_reason == StopReason::completed && last.violations == 0) {
    report.stop_reason = StopReason::nothing_violated;
  }
  if (!report.first_loss) report.first_loss = first.value;
  report.last_loss = last.value;
  if (parameters == start) warn_unchanged(report);
}

}  // namespace mensura::detail
