#pragma once

#include <utility>

#include <mensura/train/anchor_objective.hpp>
#include <mensura/train/batches.hpp>

namespace mensura::detail {

/// MLKR's loss: the squared error of predicting each row's targets by the mean of the batch's other
/// rows' targets. For row i, with w_j = exp(-D_ij) / sum_l exp(-D_il) and p = sum_j w_j y_j:
///
///   loss = |p - y_i|^2,   d loss / d D_ij = -2 w_j (p - y_i) . (y_j - p)
template <Real S>
class RegressionObjective final : public AnchorObjective<S> {
 public:
  RegressionObjective(Matrix<S> targets, Index batch_size)
      : targets_(std::move(targets)), batches_(targets_.rows(), batch_size) {}

  void restart() override { batches_.restart(); }
  [[nodiscard]] Index batches_per_pass() const override { return batches_.per_pass(); }

  std::span<const Index> draw(Random& random) override {
    const std::span<const Index> rows = batches_.draw(random);
    count_ = std::ssize(rows);
    drawn_.setZero(targets_.cols(), padded<S>(count_));
    for (Index i = 0; i < count_; ++i) drawn_.col(i) = targets_.row(rows[i]);
    return rows;
  }

 private:
  [[nodiscard]] Loss anchor_loss(Index anchor, std::span<S> row) const override {
    const S total = kernels<S>().to_soft_weights(row.data(), std::ssize(row));
    Scratch<S> influence(1, std::ssize(row));  // Of each row's weight on half the squared error,
    S offset = 0;                              // less this.
    influence->setZero();
    S squared_error = 0;
    for (Index t = 0; t < drawn_.rows(); ++t) {
      const S predicted = dot<S>(row, row_span(drawn_, t)) / total;
      const S error = predicted - drawn_(t, anchor);
      squared_error += error * error;
      offset += error * predicted;
      add_scaled(values_of(*influence), error, row_span(drawn_, t));
    }
    as_row(row).array() *=
        (influence->row(0).array() - offset) * (-2 / (total * static_cast<S>(count_)));
    // A prediction that is out by a thousandth of the targets' spread counts as wrong.
    return {squared_error / static_cast<S>(count_), squared_error > S(1e-6) ? 1 : 0};
  }

  Matrix<S> targets_;
  UniformBatches batches_;
  Matrix<S> drawn_;  // targets x batch rows
  Index count_ = 0;
};

}  // namespace mensura::detail
