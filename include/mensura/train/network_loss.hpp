#pragma once

#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include <mensura/core/random.hpp>
#include <mensura/numeric/network_layers.hpp>

namespace mensura::detail {

/// The weights of a `NetworkMetric`, without its axes.
template <Real S>
struct NetworkWeights {
  Matrix<S> curves;
  DenseLayer<S> hidden;
  DenseLayer<S> head;
};

/// The mean loss of a network's predictions, as a function of its parameters: the log loss, or
/// under the identity link half the squared error.
///
/// A curve's parameters are its rises from one knot to the next, as if the column were coded by how
/// far its value has come through each bin (Gorishniy and others, 2022). So a step moves all of the
/// curve beyond a bin, and a rare value needs no examples of its own. Their running sums let a cell
/// cost two rows of that layer, and not one for each bin.
template <Real S>
class NetworkLoss {
 public:
  /// It borrows all three. `positions` are among the `knots`.
  NetworkLoss(const Knots& knots, const Matrix<S>& positions, const Matrix<S>& outcomes,
              LinkFunction link, Index width)
      : knots_(&knots), positions_(&positions), outcomes_(&outcomes), link_(link), width_(width) {}

  /// Weights that are uniform within 1 / sqrt(inputs), and a head that starts from the mean.
  [[nodiscard]] Vector<S> start(Random& random) const {
    Vector<S> parameters(size_of(curves) + size_of(hidden) + size_of(head));
    for (const Layer layer : {curves, hidden, head}) {
      auto own = part(parameters, layer);
      const double bound = 1 / std::sqrt(static_cast<double>(own.rows()));
      for (S& value : values_of(own)) value = static_cast<S>(bound * (2 * random.uniform() - 1));
    }
    constexpr double least_rate = 1e-4;
    for (Index j = 0; j < outcomes_->cols() && link_ != LinkFunction::identity; ++j) {
      const double rate = std::clamp<double>(outcomes_->col(j).mean(), least_rate, 1 - least_rate);
      part(parameters, head)(width_, j) =
          static_cast<S>(std::log(link_ == LinkFunction::softmax ? rate : rate / (1 - rate)));
    }
    return parameters;
  }

  [[nodiscard]] NetworkWeights<S> weights_at(const Vector<S>& parameters) const {
    const auto rises = part(parameters, curves);
    Matrix<S> sums(rises.rows(), width_);
    sums.row(knots_->size()) = rises.row(knots_->size());
    for (Index j = 0; j < knots_->columns(); ++j) {
      const Index first = knots_->first(j);
      const S unit = unit_of_rises(j);
      sums.row(first).setZero();
      for (Index k = first + 1; k < first + std::ssize(knots_->of(j)); ++k) {
        sums.row(k) = sums.row(k - 1);
        add_scaled(row_span(sums, k), unit, row_span(rises, k));
      }
    }
    return {std::move(sums), DenseLayer<S>(part(parameters, hidden)),
            DenseLayer<S>(part(parameters, head))};
  }

  /// What a forward pass leaves, with a row for each of its rows.
  struct Pass {
    Matrix<S> positions;
    std::array<Matrix<S>, 2> units;   ///< Of the hidden layers.
    std::array<Matrix<S>, 2> slopes;  ///< Of each unit, by its input.
    Matrix<S> residuals;              ///< The predictions less the outcomes.
    double loss = 0;
  };

  /// `masks` has factors for the units, of which each row and layer takes a random run. It is empty
  /// for no dropout. `pass` may be used again, to spare allocations.
  void forward(const NetworkWeights<S>& weights, std::span<const Index> rows, Pass& pass,
               const Workers& workers, std::span<const S> masks = {},
               std::uint64_t seed = 0) const {
    const Index count = std::ssize(rows);
    pass.positions.resize(count, knots_->columns());
    pass.residuals.resize(count, outcomes_->cols());
    for (Matrix<S>& each : pass.units) each.resize(count, width_);
    for (Matrix<S>& each : pass.slopes) each.resize(count, width_);
    std::vector<double> losses(count);
    for_each_block(count, block_rows, workers, [&](Block block) {
      const auto own = [&](Matrix<S>& all) { return all.middleRows(block.first, block.size); };
      const Index end = block.first + block.size;
      for (Index i = block.first; i < end; ++i) pass.positions.row(i) = positions_->row(rows[i]);
      sum_curves<S>(*knots_, weights.curves, own(pass.positions), own(pass.units[0]));
      activate(pass, 0, block, masks, seed);
      weights.hidden.apply(own(pass.units[0]), own(pass.units[1]));
      activate(pass, 1, block, masks, seed);
      weights.head.apply(own(pass.units[1]), own(pass.residuals));
      for (Index i = block.first; i < end; ++i)
        losses[i] = to_residuals(row_span(pass.residuals, i), row_span(*outcomes_, rows[i]));
    });
    pass.loss = std::accumulate(losses.begin(), losses.end(), 0.0) / static_cast<double>(count);
  }

  /// Writes the gradient of the pass's loss, and spoils the pass.
  void backward(const NetworkWeights<S>& weights, Pass& pass, Vector<S>& gradient,
                const Workers& workers) const {
    pass.residuals /= static_cast<S>(pass.residuals.rows());
    back_through(weights.head, pass.residuals, pass.units[1], part(gradient, head), workers);
    pass.units[1].array() *= pass.slopes[1].array();
    back_through(weights.hidden, pass.units[1], pass.units[0], part(gradient, hidden), workers);
    pass.units[0].array() *= pass.slopes[0].array();

    auto of_curves = part(gradient, curves);
    of_curves.setZero();
    add_rows(pass.units[0], row_span(of_curves, knots_->size()));
    for_each_block(knots_->columns(), 8, workers, [&](Block block) {
      for (Index j = block.first; j < block.first + block.size; ++j)
        back_through_curve(j, pass, of_curves);
    });
  }

 private:
  enum Layer : std::uint8_t { curves, hidden, head };

  static constexpr Index block_rows = 16 * tile_rows;

  [[nodiscard]] Index rows_of(Layer layer) const {
    return (layer == curves ? knots_->size() : width_) + 1;
  }
  [[nodiscard]] Index size_of(Layer layer) const {
    return rows_of(layer) * (layer == head ? outcomes_->cols() : width_);
  }

  /// One layer of the parameters, or of their gradient.
  template <class Flat>
  [[nodiscard]] auto part(Flat& all, Layer layer) const {
    using Mapped = std::conditional_t<std::is_const_v<Flat>, const Matrix<S>, Matrix<S>>;
    const Index first =
        (layer > curves ? size_of(curves) : 0) + (layer > hidden ? size_of(hidden) : 0);
    return Eigen::Map<Mapped>(all.data() + first, rows_of(layer), size_of(layer) / rows_of(layer));
  }

  /// With 1, a column of many bins would learn far faster than a flag.
  [[nodiscard]] S unit_of_rises(Index column) const {
    const Index bins = std::max<Index>(std::ssize(knots_->of(column)) - 1, 1);
    return static_cast<S>(1 / std::sqrt(std::sqrt(static_cast<double>(bins))));
  }

  void activate(Pass& pass, std::size_t layer, Block block, std::span<const S> masks,
                std::uint64_t seed) const {
    Matrix<S>& units = pass.units[layer];
    Matrix<S>& slopes = pass.slopes[layer];
    kernels<S>().silu(&units(block.first, 0), &slopes(block.first, 0), block.size * width_);
    for (Index i = block.first; i < block.first + block.size && !masks.empty(); ++i) {
      const std::size_t first = mixed_bits(seed + 2 * i + layer) % (masks.size() - width_);
      const Eigen::Map<const RowVector<S>> mask(&masks[first], width_);
      units.row(i).array() *= mask.array();
      slopes.row(i).array() *= mask.array();
    }
  }

  /// From one row's scores. Under each link the residuals are the loss's slopes. Returns that loss.
  [[nodiscard]] double to_residuals(std::span<S> scores, std::span<const S> outcomes) const {
    constexpr double least_probability = 1e-9;
    const auto surprise = [](double p) { return -std::log(p > 0 ? p : least_probability); };
    apply_link(link_, scores);
    double loss = 0;
    for (std::size_t j = 0; j < scores.size(); ++j) {
      if (link_ == LinkFunction::identity) {
        loss += square<double>(scores[j] - outcomes[j]) / 2;
      } else if (outcomes[j] > 0) {
        loss += surprise(scores[j]);
      } else if (link_ == LinkFunction::logistic) {
        loss += surprise(1 - scores[j]);
      }
      scores[j] -= outcomes[j];
    }
    return loss;
  }

  static void add_rows(const Matrix<S>& rows, std::span<S> sum) {
    for (Index i = 0; i < rows.rows(); ++i) add_scaled(sum, 1, row_span(rows, i));
  }

  /// From the slopes by a layer's outputs, writes its gradient, and replaces its `inputs` by the
  /// slopes by them.
  void back_through(const DenseLayer<S>& layer, const Matrix<S>& slopes, Matrix<S>& inputs,
                    Eigen::Map<Matrix<S>> gradient, const Workers& workers) const {
    multiply<S>(inputs.transpose(), slopes, gradient, Write::assign, workers);
    gradient.row(width_).setZero();
    add_rows(slopes, row_span(gradient, width_));
    multiply<S>(slopes, layer.weights().topRows(width_).transpose(), inputs, Write::assign,
                workers);
  }

  /// A rise moves the curve at its own knot and at all later ones.
  void back_through_curve(Index column, const Pass& pass, Eigen::Map<Matrix<S>>& gradient) const {
    const Index first = knots_->first(column);
    const S unit = unit_of_rises(column);
    for (Index i = 0; i < pass.positions.rows(); ++i) {
      for_knots_around(pass.positions(i, column), [&](Index knot, S share) {
        add_scaled(row_span(gradient, first + knot), unit * share, row_span(pass.units[0], i));
      });
    }
    for (Index k = first + std::ssize(knots_->of(column)) - 2; k > first; --k)
      add_scaled(row_span(gradient, k), 1, row_span(gradient, k + 1));
  }

  const Knots* knots_;
  const Matrix<S>* positions_;
  const Matrix<S>* outcomes_;
  LinkFunction link_;
  Index width_;
};

}  // namespace mensura::detail
