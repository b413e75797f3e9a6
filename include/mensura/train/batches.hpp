#pragma once

#include <array>
#include <bit>
#include <vector>

#include <mensura/core/random.hpp>
#include <mensura/data/labels.hpp>

namespace mensura::detail {

/// 0 ... count - 1 in a random order that takes no memory: a keyed Feistel permutation of the next
/// power of four, with what falls outside skipped.
class RandomOrder {
 public:
  explicit RandomOrder(Index count)
      : count_(count), half_bits_((std::bit_width(static_cast<std::uint64_t>(count)) + 1) / 2) {}

  [[nodiscard]] Index count() const { return count_; }
  /// How many are still to come; none before the first shuffle.
  [[nodiscard]] Index left() const { return left_; }
  void abandon() { left_ = 0; }

  void shuffle(Random& random) {
    for (std::uint64_t& key : keys_) key = random.bits();
    left_ = count_;
    cursor_ = 0;
  }

  Index next() {
    --left_;
    const std::uint64_t mask = (std::uint64_t{1} << half_bits_) - 1;
    while (true) {
      std::uint64_t high = cursor_ >> half_bits_;
      std::uint64_t low = cursor_++ & mask;
      for (const std::uint64_t key : keys_) {
        const std::uint64_t mixed = (low + key) * 0x9E3779B97F4A7C15U;
        high = std::exchange(low,
                             high ^ (((mixed ^ mixed >> 29U) * 0xBF58476D1CE4E5B9U) >> 32U & mask));
      }
      if (const auto item = static_cast<Index>(high << half_bits_ | low); item < count_)
        return item;
    }
  }

 private:
  Index count_;
  std::uint64_t half_bits_;
  std::array<std::uint64_t, 4> keys_{};
  std::uint64_t cursor_ = 0;
  Index left_ = 0;
};

/// Batches of the items 0 ... count - 1, drawn without replacement until they run short.
class UniformBatches {
 public:
  UniformBatches(Index count, Index batch_size)
      : order_(count), batch_(std::min(batch_size, count)) {}

  void restart() { order_.abandon(); }
  [[nodiscard]] Index per_pass() const { return order_.count() / std::ssize(batch_); }

  std::span<const Index> draw(Random& random) {
    if (order_.left() < std::ssize(batch_)) order_.shuffle(random);
    for (Index& item : batch_) item = order_.next();
    return batch_;
  }

 private:
  RandomOrder order_;
  std::vector<Index> batch_;
};

/// Batches of distinct rows in which rows have class-mates, however many classes there are. Rows of
/// a class that would seldom appear twice in a random batch are drawn in small groups, and only
/// those are listed in memory. It borrows the labels.
class ClassBatches {
 public:
  ClassBatches(const Labels& labels, Index batch_size)
      : labels_(&labels), batch_size_(std::min(batch_size, labels.size())), order_(labels.size()) {
    const std::vector<Index> sizes = class_sizes(labels);
    for (Index row = 0; row < labels.size(); ++row) {
      const Index code = labels.codes()[row];
      if (sizes[code] * batch_size_ >= group_size * labels.size()) continue;
      rare_.resize(labels.class_count());
      rare_[code].rows.push_back(row);
    }
  }

  void restart() {
    for (RareClass& rare : rare_) std::sort(rare.rows.begin(), rare.rows.end());
    rows_left_ = 0;
  }

  [[nodiscard]] Index per_pass() const {
    return batch_size_ > 0 ? labels_->size() / batch_size_ : 0;
  }

  std::span<const Index> draw(Random& random) {
    if (rows_left_ < batch_size_) {
      order_.shuffle(random);
      for (RareClass& rare : rare_) rare.met = rare.used = 0;
      rows_left_ = labels_->size();
    }
    batch_.clear();
    while (std::ssize(batch_) < batch_size_) {
      const Index row = order_.next();
      if (!rare_.empty() && !rare_[labels_->codes()[row]].rows.empty()) {
        meet(rare_[labels_->codes()[row]], random);
      } else {
        batch_.push_back(row);
        --rows_left_;
      }
    }
    batch_.resize(batch_size_);
    return batch_;
  }

 private:
  static constexpr Index group_size = 4;

  struct RareClass {
    std::vector<Index> rows;
    Index met = 0;   // How often this pass has come to one of them,
    Index used = 0;  // and how many it has put in batches.
  };

  /// One meeting in every few, at random, releases a group; the last releases what is left.
  void meet(RareClass& rare, Random& random) {
    const Index size = std::ssize(rare.rows);
    const Index unused = size - rare.used;
    const Index groups_left = unused == 0 ? 0 : std::max<Index>(unused / group_size, 1);
    if (random.below(size - rare.met++) >= groups_left) return;
    const auto rest = std::span(rare.rows).subspan(rare.used);
    const Index taken = unused / groups_left;
    random.sample_to_front(rest, taken);
    batch_.insert(batch_.end(), rest.begin(), rest.begin() + taken);
    rare.used += taken;
    rows_left_ -= taken;
  }

  const Labels* labels_;
  Index batch_size_;
  // By class, with no rows for a class that is not rare. Empty if none is: that spares each drawn
  // row a cache miss on its label, while the other threads wait.
  std::vector<RareClass> rare_;
  RandomOrder order_;
  Index rows_left_ = 0;
  std::vector<Index> batch_;
};

}  // namespace mensura::detail
