#pragma once

#include <array>
#include <vector>

#include <mensura/numeric/sparse_product.hpp>
#include <mensura/prepare/training_rows.hpp>
#include <mensura/train/objective.hpp>

namespace mensura::detail {

/// The model's half of training: a differentiable map from rows to embeddings.
///
/// A step is `begin_step`, then `forward` for each part of the batch, on any threads, then
/// `backward`.
template <class Map, class S = typename Map::Scalar>
concept TrainableMap =
    requires(Map& map, Random* dropout, Index count, View<S> out, const Matrix<S>& batch,
             Vector<S>& gradient, const Workers& workers) {
      { map.parameters() } -> std::same_as<Vector<S>&>;
      { map.step_sizes() } -> std::same_as<Vector<S>>;
      // For so many rows. Returns the embeddings' length. Without random numbers there is no
      // dropout.
      { map.begin_step(count, dropout) } -> std::same_as<Index>;
      map.forward(count, out, out);  // The batch's rows from this one on.
      // From the rows and the slope in their embeddings. Adds the penalty's slope, and returns it.
      { map.backward(batch, batch, gradient, workers) } -> std::same_as<double>;
    };

/// One that also takes a whole batch of sparse rows, in `forward` and in `backward`.
template <class Map, class S = typename Map::Scalar>
concept SparseMap =
    TrainableMap<Map> && requires(Map& map, const ShiftedRows<S>& rows, Matrix<S>& out,
                                  const Workers& workers) { map.forward(rows, out, workers); };

/// Computes the loss and the gradient of one batch after another, in the same buffers.
template <TrainableMap Map>
class BatchEvaluator {
 public:
  using S = typename Map::Scalar;

  BatchEvaluator(Map& map, Objective<S>& objective, const TrainingRows<S>& rows,
                 const Workers& workers)
      : map_(map),
        objective_(objective),
        rows_(rows),
        workers_(workers),
        offset_(rows.is_sparse() ? rows.offset() : std::vector<double>()) {}

  /// From now on, a regularised batch's rows are moved by random vectors of about this length.
  void set_noise(double length, Random& random) {
    // Drawing numbers afresh would cost more than the step; windows into one pool do as well.
    constexpr Index count = 1 << 14;
    if (length == 0) return;
    noise_ = random.normal_matrix<S>(1, count + rows_.cols()) *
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

  /// The plain loss on the few batches, `most` at most, that `seed` stands for.
  Loss probe(std::uint64_t seed, Index most) {
    const auto per_pass =
        std::llround(rows_.shard().sum(static_cast<double>(objective_.batches_per_pass())));
    const Index batches = std::clamp<Index>(per_pass, 1, most);
    Random random(seed);
    objective_.restart();
    Loss total;
    for (Index b = 0; b < batches; ++b) total += evaluate(random, false);
    total.value /= static_cast<double>(batches);
    return total;
  }

  void set_workers(const Workers& workers) { workers_ = workers; }

  [[nodiscard]] const Vector<S>& gradient() const { return gradient_; }

 private:
  Loss evaluate_own(Random& random, bool regularised) {
    const std::span<const Index> batch = objective_.draw(random);
    if constexpr (SparseMap<Map>) {
      if (rows_.is_sparse()) return evaluate_sparse(batch, random, regularised);
    }
    const Index count = std::ssize(batch);
    windows_.resize(regularised && noise_.size() > 0 ? count : 0);
    for (Index& window : windows_) window = random.below(noise_.size() - rows_.cols());
    inputs_.resize(count, rows_.cols());
    embeddings_.resize(count, map_.begin_step(count, regularised ? &random : nullptr));

    for_each_block(count, part_size(count), workers_, [&](Block part) {
      View<S> inputs = inputs_.middleRows(part.first, part.size);
      rows_.gather(batch.subspan(part.first, part.size), inputs);
      for (Index i = 0; i < part.size && !windows_.empty(); ++i) {
        add_scaled(row_span(inputs, i), 1, values_of(noise_).subspan(windows_[part.first + i]));
      }
      map_.forward(part.first, inputs, embeddings_.middleRows(part.first, part.size));
    });
    Loss loss = objective_.evaluate(embeddings_, slopes_, workers_);
    loss.value += map_.backward(inputs_, slopes_, gradient_, workers_);
    return loss;
  }

  /// Noise moves only the non-zeros, and so moves each further.
  Loss evaluate_sparse(std::span<const Index> batch, Random& random, bool regularised) {
    SparseBlock<S> inputs = rows_.hold(batch).nonzeros();
    for (Index i = 0; i < inputs.rows() && regularised && noise_.size() > 0; ++i) {
      const S* noise = &noise_[random.below(noise_.size() - rows_.cols())];
      const auto factor =
          static_cast<S>(std::sqrt(rows_.cols() / std::max<double>(inputs.row(i).size(), 1)));
      for (Entry<S>& entry : inputs.row(i)) entry.value += factor * *noise++;
    }
    const ShiftedRows<S> centred{inputs, offset_};
    embeddings_.resize(inputs.rows(),
                       map_.begin_step(inputs.rows(), regularised ? &random : nullptr));
    map_.forward(centred, embeddings_, workers_);
    Loss loss = objective_.evaluate(embeddings_, slopes_, workers_);
    loss.value += map_.backward(centred, slopes_, gradient_, workers_);
    return loss;
  }

  Map& map_;
  Objective<S>& objective_;
  const TrainingRows<S>& rows_;
  Workers workers_;
  std::vector<double> offset_;  // Of sparse rows.
  RowVector<S> noise_;
  std::vector<Index> windows_;
  Matrix<S> inputs_;
  Matrix<S> embeddings_;
  Matrix<S> slopes_;
  Vector<S> gradient_;
};

}  // namespace mensura::detail
