#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include <mensura/train/anchor_objective.hpp>
#include <mensura/train/batches.hpp>
#include <mensura/train/hinge.hpp>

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

  /// Which of the rows from `first` on are of `row`'s class.
  [[nodiscard]] Lanes<S> same_as(Index row, std::size_t first) const {
    return Lanes<S>::load(&numbers_[first]) == numbers_[row];
  }

  [[nodiscard]] Index mates_of(Index row) const {
    return sizes_[static_cast<Index>(numbers_[row])] - 1;
  }

 private:
  const Labels* labels_;
  std::vector<Index> place_;
  std::vector<S> numbers_;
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

 private:
  ClassBatches batches_;
  BatchClasses<S> classes_;
  Counts counts_;
};

/// How the softmax mass p of -D on a row's own class becomes a loss.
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
  using V = Lanes<S>;

  [[nodiscard]] Loss anchor_loss(Index anchor, std::span<S> row) const override {
    const BatchClasses<S>& classes = this->classes();
    if (classes.mates_of(anchor) == 0) {
      std::ranges::fill(row, S(0));
      return {};
    }
    const S all = to_soft_weights(row, this->out_of_reach);
    V own_weights = 0;
    V heaviest_mate = 0;
    for (std::size_t j = 0; j < row.size(); j += V::size) {
      const V weight = classes.same_as(anchor, j) & V::load(&row[j]);
      own_weights += weight;
      heaviest_mate = max(heaviest_mate, weight);
    }
    const S own = sum(own_weights);

    const S share = 1 / static_cast<S>(this->counts().rows_with_mates);
    const S factor = form_ == MassLoss::log ? share : share * own / all;
    const V if_mate = factor * (1 / own - 1 / all);
    const V otherwise = -factor / all;
    for (std::size_t j = 0; j < row.size(); j += V::size) {
      (select(classes.same_as(anchor, j), if_mate, otherwise) * V::load(&row[j])).store(&row[j]);
    }
    const bool nearest_is_mate = any(V(1) <= heaviest_mate);
    return {share * (form_ == MassLoss::log ? std::log(all / own) : 1 - own / all),
            nearest_is_mate ? 0 : 1};
  }

  MassLoss form_;
};

/// The squared hinge on every pair of a batch. Similar and dissimilar pairs weigh half each.
template <Real S>
class LabelHingeObjective final : public LabelObjective<S> {
 public:
  LabelHingeObjective(const Labels& labels, Index batch_size, Margins margins)
      : LabelObjective<S>(labels, batch_size), margins_(margins) {}

 private:
  using V = Lanes<S>;

  [[nodiscard]] Loss anchor_loss(Index anchor, std::span<S> row) const override {
    const auto share_of = [](Index pairs) {
      return S(0.5) / static_cast<S>(std::max<Index>(pairs, 1));
    };
    const V similar_share = share_of(this->counts().similar_pairs);
    const V dissimilar_share = share_of(this->counts().dissimilar_pairs);
    const auto threshold = static_cast<S>(hinge_threshold(margins_));
    V loss = 0;
    V violations = 0;
    for (std::size_t j = 0; j < row.size(); j += V::size) {
      const V distance = V::load(&row[j]);
      const V is_row = distance < this->out_of_reach / 2;
      const V similar = this->classes().same_as(anchor, j);
      const V excess = is_row & select(similar, max(distance - static_cast<S>(margins_.similar), 0),
                                       min(distance - static_cast<S>(margins_.dissimilar), 0));
      const V weighted = select(similar, similar_share, dissimilar_share) * excess;
      loss = fma(weighted, excess, loss);
      violations += is_row & select(similar, threshold < distance, distance < threshold) & V(1);
      (weighted + weighted).store(&row[j]);
    }
    return {sum(loss), static_cast<Index>(sum(violations))};
  }

  Margins margins_;
};

}  // namespace mensura::detail
