#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include <mensura/train/anchor_objective.hpp>
#include <mensura/train/batches.hpp>
#include <mensura/train/hinge.hpp>
#include <mensura/train/pair_loss.hpp>

namespace mensura::detail {

/// The classes of a batch's rows, as numbers that vector lanes can compare.
template <Real S>
class BatchClasses {
 public:
  explicit BatchClasses(const Labels& labels)
      : labels_(&labels), place_(labels.class_count(), -1) {}

  /// A class is numbered by where it first occurs in the batch, which a float holds exactly.
  void assign(std::span<const Index> rows) {
    const auto& codes = labels_->codes();
    numbers_.assign(padded<S>(std::ssize(rows)), -1);
    sizes_.assign(rows.size(), 0);
    for (Index i = 0; i < std::ssize(rows); ++i) {
      Index& place = place_[codes[rows[i]]];
      if (place < 0) place = i;
      numbers_[i] = static_cast<S>(place);
      ++sizes_[place];
    }
    for (const Index row : rows) place_[codes[row]] = -1;
  }

  /// What a loss kernel takes for this `row` of the batch.
  [[nodiscard]] simd::Anchor<S> anchor(Index row, std::span<S> distances) const {
    return {distances.data(), numbers_.data(), std::ssize(distances), numbers_[row]};
  }

  [[nodiscard]] Index mates_of(Index row) const {
    return sizes_[static_cast<Index>(numbers_[row])] - 1;
  }

 private:
  const Labels* labels_;
  std::vector<Index> place_;
  Buffer<S> numbers_;
  std::vector<Index> sizes_;
};

/// An `AnchorObjective` on batches of labelled rows. It borrows the labels.
template <Real S>
class LabelObjective : public AnchorObjective<S> {
 public:
  LabelObjective(const Labels& labels, Index batch_size)
      : batches_(labels, batch_size), classes_(labels) {}

  void restart() final { batches_.restart(); }
  [[nodiscard]] Index batches_per_pass() const final { return batches_.per_pass(); }

  std::span<const Index> draw(Random& random) final {
    const std::span<const Index> rows = batches_.draw(random);
    classes_.assign(rows);
    counts_ = {};
    for (Index i = 0; i < std::ssize(rows); ++i) {
      counts_.rows_with_mates += classes_.mates_of(i) > 0 ? 1 : 0;
      counts_.similar_pairs += classes_.mates_of(i);
      counts_.dissimilar_pairs += std::ssize(rows) - 1 - classes_.mates_of(i);
    }
    return rows;
  }

 protected:
  struct Counts {
    Index rows_with_mates = 0;
    Index similar_pairs = 0;
    Index dissimilar_pairs = 0;
  };

  [[nodiscard]] const BatchClasses<S>& classes() const { return classes_; }
  [[nodiscard]] const Counts& counts() const { return counts_; }

  /// The weight of one pair, where the similar and the dissimilar ones weigh half each.
  [[nodiscard]] S pair_share(bool similar) const {
    const Index pairs = similar ? counts_.similar_pairs : counts_.dissimilar_pairs;
    return S(0.5) / static_cast<S>(std::max<Index>(pairs, 1));
  }

 private:
  ClassBatches batches_;
  BatchClasses<S> classes_;
  Counts counts_;
};

/// The loss of p: the chance that a neighbour, drawn by the softmax of minus the squared distances,
/// is of the row's class.
enum class MassLoss : std::uint8_t {
  log,   ///< -log p
  miss,  ///< 1 - p
};

/// A soft nearest-neighbour error, over the rows that have a class-mate in the batch.
template <Real S>
class NeighbourhoodObjective final : public LabelObjective<S> {
 public:
  NeighbourhoodObjective(const Labels& labels, Index batch_size, MassLoss form)
      : LabelObjective<S>(labels, batch_size), form_(form) {}

 private:
  [[nodiscard]] Loss anchor_loss(Index anchor, std::span<S> row) const override {
    const BatchClasses<S>& classes = this->classes();
    if (classes.mates_of(anchor) == 0) {
      std::ranges::fill(row, S(0));
      return {};
    }
    const S share = 1 / static_cast<S>(this->counts().rows_with_mates);
    const auto [value, violations] =
        kernels<S>().neighbourhood_loss(classes.anchor(anchor, row), share, form_ == MassLoss::log);
    return {value, violations};
  }

  MassLoss form_;
};

/// The squared hinge on every pair of a batch.
template <Real S>
class LabelHingeObjective final : public LabelObjective<S> {
 public:
  LabelHingeObjective(const Labels& labels, Index batch_size, Margins margins)
      : LabelObjective<S>(labels, batch_size), margins_(margins) {}

 private:
  [[nodiscard]] Loss anchor_loss(Index anchor, std::span<S> row) const override {
    const simd::Hinge<S> hinge{static_cast<S>(margins_.similar),
                               static_cast<S>(margins_.dissimilar), this->pair_share(true),
                               this->pair_share(false)};
    const auto [value, violations] =
        kernels<S>().hinge_loss(this->classes().anchor(anchor, row), hinge);
    return {value, violations};
  }

  Margins margins_;
};

/// A user's loss on every pair of a batch. It borrows the loss.
template <Real S>
class LabelPairObjective final : public LabelObjective<S> {
 public:
  LabelPairObjective(const Labels& labels, Index batch_size, const AnyPairLoss& loss)
      : LabelObjective<S>(labels, batch_size), loss_(&loss) {}

 private:
  [[nodiscard]] Loss anchor_loss(Index anchor, std::span<S> row) const override {
    const simd::Anchor<S> batch = this->classes().anchor(anchor, row);
    const std::array shares{this->pair_share(false), this->pair_share(true)};
    Loss total;
    for (Index j = 0; j < batch.width; ++j) {
      if (j == anchor || batch.classes[j] < 0) {  // The anchor itself, or padding.
        row[j] = 0;
        continue;
      }
      const bool similar = batch.classes[j] == batch.own_class;
      const auto [value, slope] = loss_->at(std::max<double>(row[j], 0), similar);
      const double share = shares[similar ? 1 : 0];
      total += {share * value, slope != 0 ? 1 : 0};
      row[j] = static_cast<S>(share * slope);
    }
    return total;
  }

  const AnyPairLoss* loss_;
};

}  // namespace mensura::detail
