#pragma once

#include <algorithm>
#include <compare>
#include <utility>
#include <vector>

#include <mensura/core/types.hpp>

namespace mensura {

/// Ordered by distance, and at equal distances by id.
template <Real S>
struct Neighbour {
  S distance;
  Index id;

  friend auto operator<=>(const Neighbour&, const Neighbour&) = default;
};

namespace detail {

/// Keeps the `k` nearest of what it is offered, no further than `radius`, and never `excluded`.
template <Real S>
class NearestList {
 public:
  NearestList(Index k, S radius, Index excluded) : k_(k), reach_(radius), excluded_(excluded) {}

  /// Nothing further than this can get in.
  [[nodiscard]] S reach() const { return reach_; }

  void offer(Neighbour<S> candidate) {
    if (candidate.id == excluded_) return;
    if (std::ssize(heap_) == k_) {
      if (!(candidate < heap_.front())) return;
      std::ranges::pop_heap(heap_, std::less{});
      heap_.pop_back();
    } else if (candidate.distance > reach_ && reach_ < largest<S>) {
      return;
    }
    heap_.push_back(candidate);
    std::ranges::push_heap(heap_, std::less{});
    if (std::ssize(heap_) == k_) reach_ = heap_.front().distance;
  }

  /// Nearest first.
  std::vector<Neighbour<S>> take() {
    std::ranges::sort_heap(heap_, std::less{});
    return std::move(heap_);
  }

 private:
  Index k_;
  S reach_;
  Index excluded_;
  std::vector<Neighbour<S>> heap_;
};

}  // namespace detail
}  // namespace mensura
