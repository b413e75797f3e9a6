#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <mensura/train/label_objectives.hpp>

namespace mensura::detail {

/// LMNN's loss, per anchor: 1 - `push` times its squared distances to its target neighbours, plus
/// `push` times the hinge on every row of another class that is not 1 further than a target.
///
/// A batch is some anchors and their targets. Its rows stand in for all rows as impostors, so the
/// hinge is scaled up by the share that they are, unless only so many of the nearest are pushed.
template <Real S>
class MarginObjective final : public AnchorObjective<S> {
 public:
  /// `targets` has a row for each labelled row, padded with -1.
  MarginObjective(const Labels& labels, Matrix<Index> targets, Index batch_size, double push,
                  std::optional<Index> impostors = {})
      : targets_(std::move(targets)),
        anchors_(labels.size(), batch_size >= labels.size()
                                    ? batch_size
                                    : ceil_divide(batch_size, targets_.cols() + 1)),
        classes_(labels),
        place_(labels.size(), -1),
        push_(static_cast<S>(push)),
        impostors_(impostors) {}

  void restart() override { anchors_.restart(); }
  [[nodiscard]] Index batches_per_pass() const override { return anchors_.per_pass(); }

  std::span<const Index> draw(Random& random) override {
    for (const Index row : rows_) place_[row] = -1;
    rows_.clear();
    const auto include = [&](Index row) {
      if (row < 0 || place_[row] >= 0) return;
      place_[row] = std::ssize(rows_);
      rows_.push_back(row);
    };
    const std::span<const Index> anchors = anchors_.draw(random);
    anchor_count_ = std::ssize(anchors);
    std::ranges::for_each(anchors, include);
    for (const Index anchor : anchors) std::ranges::for_each(row_span(targets_, anchor), include);
    classes_.assign(rows_);
    return rows_;
  }

 private:
  [[nodiscard]] Index anchor_count(Index /*batch_rows*/) const override { return anchor_count_; }

  [[nodiscard]] Loss anchor_loss(Index anchor, std::span<S> row) const override {
    const S pull = (1 - push_) / static_cast<S>(anchor_count_);
    const Index standing_for = impostors_ ? std::ssize(rows_) : std::ssize(place_);
    const S push =
        push_ * static_cast<S>(standing_for) / static_cast<S>(std::ssize(rows_) * anchor_count_);
    Scratch<S> copy(1, std::ssize(row));
    const std::span<S> distances = values_of(*copy);
    std::ranges::copy(row, distances.begin());
    std::ranges::fill(row, S(0));
    if (impostors_) keep_nearest(*impostors_, anchor, distances);
    Loss loss;
    for (const Index target_row : row_span(targets_, rows_[anchor])) {
      if (target_row < 0) break;
      const Index target = place_[target_row];
      const auto [pushed, violations] =
          kernels<S>().margin_loss(classes_.anchor(anchor, distances), target, push, row.data());
      row[target] += pull;
      loss += {pull * distances[target] + pushed, violations};
    }
    return loss;
  }

  /// Puts all but the anchor's `count` nearest impostors out of reach.
  void keep_nearest(Index count, Index anchor, std::span<S> distances) const {
    S furthest = 0;
    for (const Index target_row : row_span(targets_, rows_[anchor])) {
      if (target_row >= 0) furthest = std::max(furthest, distances[place_[target_row]]);
    }
    const simd::Anchor<S> batch = classes_.anchor(anchor, distances);
    ScratchBuffer<std::int32_t> places(batch.width);
    std::int32_t* const first = places.data();
    const Index inside =
        kernels<S>().list_at_most(distances.data(), batch.width, furthest + 1, first);
    std::int32_t* const end = std::remove_if(
        first, first + inside, [&](Index j) { return batch.classes[j] == batch.own_class; });
    if (end - first <= count) return;
    std::nth_element(first, first + count, end,
                     [&](Index a, Index b) { return distances[a] < distances[b]; });
    for (const Index j : std::span(first + count, end)) distances[j] = out_of_reach<S>;
  }

  Matrix<Index> targets_;
  UniformBatches anchors_;
  BatchClasses<S> classes_;
  std::vector<Index> rows_;
  std::vector<Index> place_;  // Of each row in the batch, or -1.
  Index anchor_count_ = 0;
  S push_;
  std::optional<Index> impostors_;
};

}  // namespace mensura::detail
