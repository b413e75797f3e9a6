#pragma once

#include <vector>

#include <mensura/core/labels.hpp>
#include <mensura/core/random.hpp>

namespace mensura::detail {

/// Batches of the items 0 ... count - 1, drawn without replacement until they run short.
class UniformBatches {
 public:
  UniformBatches(Index count, Index batch_size)
      : order_(first_indices(count)), batch_size_(std::min(batch_size, count)) {}

  void restart() {
    order_ = first_indices(std::ssize(order_));
    used_ = 0;
  }

  [[nodiscard]] Index per_pass() const { return std::ssize(order_) / batch_size_; }

  std::span<const Index> draw(Random& random) {
    if (used_ + batch_size_ > std::ssize(order_)) used_ = 0;
    const std::span<Index> unused = std::span(order_).subspan(used_);
    random.sample_to_front(unused, batch_size_);
    used_ += batch_size_;
    return unused.first(batch_size_);
  }

 private:
  std::vector<Index> order_;
  Index batch_size_;
  Index used_ = 0;
};

/// Batches of distinct rows in which rows have class-mates, however many classes there are. Rows
/// of a class that chance would leave too thin are drawn in small groups.
class ClassBatches {
 public:
  ClassBatches(const Labels& labels, Index batch_size)
      : batch_size_(std::min(batch_size, labels.size())) {
    for (const std::vector<Index>& members : labels.rows_by_class()) {
      const Index size = std::ssize(members);
      const bool is_thin = size * batch_size_ < group_size * labels.size();
      const Index groups = is_thin ? std::max<Index>(size / group_size, 1) : size;
      const Index first = std::ssize(initial_rows_);
      if (is_thin && groups > 1) regrouped_.push_back({first, size});
      for (Index g = 0; g < groups; ++g) {
        groups_.push_back({first + g * size / groups, (g + 1) * size / groups - g * size / groups});
      }
      initial_rows_.insert(initial_rows_.end(), members.begin(), members.end());
    }
    restart();
  }

  void restart() {
    rows_ = initial_rows_;
    order_ = first_indices(std::ssize(groups_));
    rows_left_ = 0;
  }

  [[nodiscard]] Index per_pass() const { return std::ssize(rows_) / batch_size_; }

  std::span<const Index> draw(Random& random) {
    if (rows_left_ < batch_size_) begin_pass(random);
    batch_.clear();
    while (std::ssize(batch_) < batch_size_) {
      random.sample_to_front(std::span(order_).subspan(groups_used_), 1);
      const auto [first, size] = groups_[order_[groups_used_++]];
      const Index taken = std::min(size, batch_size_ - std::ssize(batch_));
      for (Index i = first; i < first + taken; ++i) batch_.push_back(rows_[i]);
      rows_left_ -= size;
    }
    return batch_;
  }

 private:
  static constexpr Index group_size = 4;

  struct Run {
    Index first;
    Index size;
  };

  void begin_pass(Random& random) {
    for (const auto [first, size] : regrouped_) {
      random.sample_to_front(std::span(rows_).subspan(first, size), size);
    }
    groups_used_ = 0;
    rows_left_ = std::ssize(rows_);
  }

  Index batch_size_;
  std::vector<Index> initial_rows_;  // Class after class.
  std::vector<Index> rows_;          // The same, shuffled within the classes in `regrouped_`.
  std::vector<Run> regrouped_;
  std::vector<Run> groups_;
  std::vector<Index> order_;
  Index groups_used_ = 0;
  Index rows_left_ = 0;
  std::vector<Index> batch_;
};

}  // namespace mensura::detail
