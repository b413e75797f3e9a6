#pragma once

#include <cmath>
#include <utility>
#include <vector>

#include <mensura/core/comparisons.hpp>
#include <mensura/train/batches.hpp>
#include <mensura/train/hinge.hpp>
#include <mensura/train/objective.hpp>
#include <mensura/train/training_rows.hpp>

namespace mensura::detail {

/// The comparisons that can be learned from, with their weights scaled to a mean of 1. One that
/// asks for identical rows to be apart is skipped and counted. Throws DataError if the list is
/// invalid, or too little is left.
template <Real S, class Item>
std::vector<Item> usable_comparisons(const Comparisons<Item>& given, const TrainingRows<S>& rows,
                                     Report& report) {
  check_comparisons(given, rows.rows());
  constexpr bool are_pairs = std::same_as<Item, Pair>;
  Matrix<S> ends(2, rows.cols());
  const auto is_impossible = [&](const Item& item) {
    if constexpr (are_pairs) {
      if (item.similar) return false;
    }
    rows.gather(std::array{rows_of(item).front(), rows_of(item).back()}, ends);
    return ends.row(0) == ends.row(1);
  };

  std::vector<Item> usable;
  Index skipped = 0;
  double mean_weight = 0;
  for (const Item& item : given) {
    if (is_impossible(item)) {
      ++skipped;
    } else if (item.weight > 0) {
      usable.push_back(item);
      mean_weight += (item.weight - mean_weight) / static_cast<double>(usable.size());
    }
  }
  warn(report, Warning::Kind::skipped_comparisons, skipped,
       "comparisons skipped because they ask for identical rows to be apart");
  if (usable.empty()) {
    fail<DataError>(are_pairs ? "pairs" : "triplets",
                    ": each has weight 0, or asks for identical rows to be apart");
  }
  if constexpr (are_pairs) {
    const Index similar = std::ranges::count(usable, true, &Pair::similar);
    if (similar == 0 || similar == std::ssize(usable)) {
      fail<DataError>("pairs: no usable pair is ", similar == 0 ? "similar" : "dissimilar",
                      "; learning needs both kinds");
    }
  }
  for (Item& item : usable) item.weight /= mean_weight;
  return usable;
}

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
    const double near = hinge_excess(margins, distances[0], true);
    const double far = hinge_excess(margins, distances[1], false);
    return {(near * near + far * far) / 2, {near, far}, distances[0] >= distances[1]};
  }
};

/// The neighbourhood loss of an anchor that has these two neighbours only.
struct TripletSoftmax {
  ComparisonLoss<2> operator()(const Triplet& /*triplet*/, std::array<double, 2> distances) const {
    const double lag = std::max(distances[0] - distances[1], -50.0);
    const double value = std::max(lag, 0.0) + std::log1p(std::exp(-std::abs(lag)));
    const double miss = std::exp(lag - value);
    return {value, {miss, -miss}, lag >= 0};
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

  Loss evaluate(const Matrix<S>& embeddings, Matrix<S>& gradient, int /*threads*/) override {
    gradient.setZero(embeddings.rows(), embeddings.cols());
    Loss total;
    for (Index i = 0; i < std::ssize(drawn_); ++i) {
      const Item& item = items_[drawn_[i]];
      const Index first = i * arity;
      std::array<double, arity - 1> distances{};
      for (Index k = 1; k < arity; ++k) {
        gradient.row(first + k) = embeddings.row(first + k) - embeddings.row(first);
        distances[k - 1] = gradient.row(first + k).squaredNorm();
      }
      const auto [value, slopes, violated] = loss_(item, distances);
      const double share = item.weight / static_cast<double>(drawn_.size());
      total += {share * value, violated ? 1 : 0};
      for (Index k = 1; k < arity; ++k) {
        gradient.row(first + k) *= static_cast<S>(2 * share * slopes[k - 1]);
        gradient.row(first) -= gradient.row(first + k);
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
