#pragma once

#include <cmath>
#include <cstdint>
#include <utility>

#include <mensura/numeric/knots.hpp>
#include <mensura/numeric/product.hpp>

// The layers of a small network, for training and embedding alike.

namespace mensura::detail {

/// What turns a network's scores into predictions. Files keep these numbers.
enum class LinkFunction : std::uint8_t { identity, logistic, softmax };

template <Real S>
void apply_link(LinkFunction link, std::span<S> scores) {
  if (link == LinkFunction::logistic) {
    for (S& score : scores) score = 1 / (1 + std::exp(std::min<S>(-score, 50)));
  } else if (link == LinkFunction::softmax) {
    const S highest = std::ranges::max(scores);
    S total = 0;
    for (S& score : scores) {
      score = std::exp(std::max<S>(score - highest, -50));  // Denormals would slow a search.
      total += score;
    }
    for (S& score : scores) score /= total;
  }
}

/// Calls `visit(knot, share)` for the one or two knots around a position from `Knots::locate`. It
/// leaves out a column's first knot, where every curve is 0, so that most one-hot cells are free.
template <Real S, std::invocable<Index, S> Visit>
void for_knots_around(S position, const Visit& visit) {
  const auto below = static_cast<Index>(position);
  const S share = position - static_cast<S>(below);
  if (below > 0) visit(below, 1 - share);
  if (share > 0) visit(below + 1, share);
}

/// The first layer: a sum of one piecewise-linear curve for each column. `curves` has a row with
/// their value at each knot, and then the bias.
template <Real S>
void sum_curves(const Knots& knots, const Matrix<S>& curves, const View<S>& positions,
                View<S> out) {
  for (Index i = 0; i < positions.rows(); ++i) {
    out.row(i) = curves.row(knots.size());
    for (Index j = 0; j < positions.cols(); ++j) {
      for_knots_around(positions(i, j), [&](Index knot, S share) {
        add_scaled(row_span(out, i), share, row_span(curves, knots.first(j) + knot));
      });
    }
  }
}

/// An affine map.
template <Real S>
class DenseLayer {
 public:
  /// A row for each input, and then the bias.
  explicit DenseLayer(Matrix<S> weights)
      : weights_(std::move(weights)), packed_(weights_.topRows(inputs())) {}

  [[nodiscard]] Index inputs() const { return weights_.rows() - 1; }
  [[nodiscard]] Index outputs() const { return weights_.cols(); }
  [[nodiscard]] const Matrix<S>& weights() const { return weights_; }

  void apply(const View<S>& rows, View<S> out) const {
    out.rowwise() = weights_.row(inputs());
    multiply<S>(rows, packed_, out, Write::add);
  }

 private:
  Matrix<S> weights_;
  Packed<S> packed_;
};

}  // namespace mensura::detail
