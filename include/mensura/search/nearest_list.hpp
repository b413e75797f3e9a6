#pragma once

#include <algorithm>
#include <compare>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <mensura/core/types.hpp>

namespace mensura {

/// What a row may be called: a 64-bit integer, or any text.
template <class Id>
concept RowId = std::same_as<Id, Index> || (std::integral<Id> && sizeof(Id) == 8) ||
                std::same_as<Id, std::string>;

/// Ordered by distance, and at equal distances by id.
template <Real S, RowId Id = Index>
struct Neighbour {
  S distance;  ///< Its distance from the query.
  Id id;       ///< The row's id.

  friend auto operator<=>(const Neighbour&, const Neighbour&) = default;
};

/// A row for each query, nearest first.
template <Real S, RowId Id = Index>
struct Neighbours {
  Matrix<Id> ids;       ///< Queries x k, the nearest first.
  Matrix<S> distances;  ///< For a `Similarity`: minus the similarity.
};

/// Which rows a search gives. What is left empty sets no limit.
template <RowId Id>
struct BasicSearchLimits {
  /// The most rows for a query. Empty gives all that the other limits allow.
  std::optional<Index> k{};
  /// The greatest distance, inclusive.
  std::optional<double> radius{};
  /// Whether an id may be given. It is called once for each stored row, on the calling thread.
  std::function<bool(std::conditional_t<std::integral<Id>, Id, const Id&>)> filter{};
};

/// The limits of a search among numbered rows.
using SearchLimits = BasicSearchLimits<Index>;

namespace detail {

template <Real S>
void set_neighbours(Neighbours<S>& found, Index query, const std::vector<Neighbour<S>>& nearest) {
  for (Index n = 0; n < found.ids.cols(); ++n) {
    found.distances(query, n) = nearest[n].distance;
    found.ids(query, n) = nearest[n].id;
  }
}

/// Keeps the `k` nearest of what it is offered, no further than `radius`, and never `excluded`.
/// With `keeps_ties` it also keeps all that are as near as the k-th.
template <Real S>
class NearestList {
 public:
  NearestList(Index k, S radius, Index excluded, bool keeps_ties = false)
      : k_(k), reach_(radius), excluded_(excluded), keeps_ties_(keeps_ties) {}

  /// Nothing further than this can get in.
  [[nodiscard]] S reach() const { return reach_; }

  /// False if the candidate is too far, as is then any other at its distance with a higher id.
  bool offer(Neighbour<S> candidate) {
    if (candidate.id == excluded_) return true;
    if (std::ssize(heap_) == k_) {
      if (keeps_ties_ && candidate.distance == reach_) {
        ties_.push_back(candidate);
        return true;
      }
      if (!(candidate < heap_.front())) return false;
      std::pop_heap(heap_.begin(), heap_.end());
      if (keeps_ties_) ties_.push_back(heap_.back());
      heap_.pop_back();
    } else if (candidate.distance > reach_ && reach_ < largest<S>) {
      return false;
    }
    heap_.push_back(candidate);
    std::push_heap(heap_.begin(), heap_.end());
    if (std::ssize(heap_) == k_) reach_ = heap_.front().distance;
    if (!ties_.empty() && ties_.front().distance > reach_) ties_.clear();
    return true;
  }

  /// Nearest first.
  std::vector<Neighbour<S>> take() {
    std::sort_heap(heap_.begin(), heap_.end());
    if (ties_.empty()) return std::move(heap_);
    const Index first_tie =
        std::ranges::find(heap_, reach_, &Neighbour<S>::distance) - heap_.begin();
    heap_.insert(heap_.end(), ties_.begin(), ties_.end());
    std::sort(heap_.begin() + first_tie, heap_.end());
    return std::move(heap_);
  }

 private:
  Index k_;
  S reach_;
  Index excluded_;
  bool keeps_ties_;
  std::vector<Neighbour<S>> heap_;
  std::vector<Neighbour<S>> ties_;  // Beyond the k, at the distance of the k-th.
};

}  // namespace detail
}  // namespace mensura
