#pragma once

#include <cmath>
#include <utility>
#include <vector>

#include <mensura/data/comparisons.hpp>
#include <mensura/prepare/supervision.hpp>
#include <mensura/train/batches.hpp>
#include <mensura/train/hinge.hpp>
#include <mensura/train/objective.hpp>
#include <mensura/train/pair_loss.hpp>

namespace mensura::detail {

/// A comparison's loss, and its slopes in the squared distances from its first row to each other.
template <std::size_t Others>
struct ComparisonLoss {
  double value;
  std::array<double, Others> slopes;
  bool violated;
};

struct PairHinge {
  Margins margins;

  ComparisonLoss<1> operator()(const Pair& pair, std::array<double, 1> distance) const {
    const double excess = hinge_excess(margins, distance[0], pair.similar);
    return {
        excess * excess, {2 * excess}, (distance[0] < hinge_threshold(margins)) != pair.similar};
  }
};

/// A triplet as one similar and one dissimilar pair.
struct TripletHinge {
  Margins margins;

  ComparisonLoss<2> operator()(const Triplet& /*triplet*/, std::array<double, 2> distances) const {
    const double too_far = hinge_excess(margins, distances[0], true);
    const double too_near = hinge_excess(margins, distances[1], false);
    return {(too_far * too_far + too_near * too_near) / 2,
            {too_far, too_near},
            distances[0] >= distances[1]};
  }
};

/// A user's loss. A triplet is one similar and one dissimilar pair.
struct OwnLoss {
  const AnyPairLoss* loss;

  ComparisonLoss<1> operator()(const Pair& pair, std::array<double, 1> distance) const {
    const auto [value, slope] = loss->at(distance[0], pair.similar);
    return {value, {slope}, slope != 0};
  }

  ComparisonLoss<2> operator()(const Triplet& /*triplet*/, std::array<double, 2> distances) const {
    const auto [positive, pull] = loss->at(distances[0], true);
    const auto [negative, push] = loss->at(distances[1], false);
    return {(positive + negative) / 2, {pull / 2, push / 2}, pull != 0 || push != 0};
  }
};

/// The neighbourhood loss of an anchor that has these two neighbours only:
/// log(1 + exp(D_positive - D_negative)).
struct TripletSoftmax {
  ComparisonLoss<2> operator()(const Triplet& /*triplet*/, std::array<double, 2> distances) const {
    const double gap = std::max(distances[0] - distances[1], -50.0);
    const double value = std::max(gap, 0.0) + std::log1p(std::exp(-std::abs(gap)));
    const double miss = std::exp(gap - value);
    return {value, {miss, -miss}, gap >= 0};
  }
};

/// The weighted mean of `ItemLoss` over batches of pairs or triplets.
template <Real S, class Item, class ItemLoss>
class ComparisonObjective final : public Objective<S> {
 public:
  /// `batch_size` counts rows.
  ComparisonObjective(std::vector<Item> items, Index batch_size, ItemLoss loss)
      : items_(std::move(items)),
        batches_(std::ssize(items_), ceil_divide(batch_size, arity)),
        loss_(loss) {}

  void restart() override { batches_.restart(); }
  [[nodiscard]] Index batches_per_pass() const override { return batches_.per_pass(); }

  std::span<const Index> draw(Random& random) override {
    drawn_ = batches_.draw(random);
    rows_.clear();
    for (const Index item : drawn_) {
      for (const Index row : rows_of(items_[item])) rows_.push_back(row);
    }
    return rows_;
  }

  Loss evaluate(const Matrix<S>& embeddings, Matrix<S>& gradient,
                const Workers& /*workers*/) override {
    gradient.resize(embeddings.rows(), embeddings.cols());
    Loss total;
    for (Index i = 0; i < std::ssize(drawn_); ++i) {
      const Item& item = items_[drawn_[i]];
      const Index first = i * arity;
      std::array<double, arity - 1> distances{};
      for (Index k = 1; k < arity; ++k) {
        gradient.row(first + k) = embeddings.row(first + k) - embeddings.row(first);
        distances[k - 1] = squared_length<S>(row_span(gradient, first + k));
      }
      const auto [value, slopes, violated] = loss_(item, distances);
      const double share = item.weight / static_cast<double>(drawn_.size());
      total += {share * value, violated ? 1 : 0};
      gradient.row(first).setZero();
      for (Index k = 1; k < arity; ++k) {
        gradient.row(first + k) *= static_cast<S>(2 * share * slopes[k - 1]);
        add_scaled(row_span(gradient, first), -1, row_span(gradient, first + k));
      }
    }
    return total;
  }

 private:
  static constexpr Index arity = std::tuple_size_v<decltype(rows_of(Item{}))>;

  std::vector<Item> items_;
  UniformBatches batches_;
  ItemLoss loss_;
  std::span<const Index> drawn_;
  std::vector<Index> rows_;
};

}  // namespace mensura::detail
