#pragma once

#include <algorithm>
#include <cmath>
#include <compare>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <mensura/numeric/selection.hpp>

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
      : k_(k),
        kept_(k),
        next_cut_(k),
        bound_{radius, any_id},
        excluded_(excluded),
        keeps_ties_(keeps_ties) {}

  /// Nothing further than this can get in.
  [[nodiscard]] S reach() const { return bound_.distance; }

  /// False if the candidate is too far, as is then any other at its distance with a higher id.
  bool offer(Neighbour<S> candidate) {
    if (candidate.id == excluded_) return true;
    if (is_nearer(bound_, candidate) && (is_cut_ || reach() < largest<S>)) return false;
    found_.push_back(candidate);
    if (std::ssize(found_) >= next_cut_) cut();
    return true;
  }

  /// Says that what comes next brings it to this `share` of all candidates. If they come in no
  /// order, about that share of the k nearest are among them, so it bets that it needs few more.
  /// That spares most of the work for a large k.
  void bet_on(double share) {
    const double expected = share * static_cast<double>(k_);
    const double enough = expected + 3 * std::sqrt(expected * (1 - share)) + 4;
    kept_ = enough < static_cast<double>(k_) ? static_cast<Index>(enough) : k_;
    next_cut_ = std::max(kept_, is_cut_ ? next_cut_ : 0);
  }

  /// Whether a bet made it drop some of the k nearest. Any other list is exact.
  [[nodiscard]] bool has_lost() const { return is_cut_ && std::ssize(found_) < k_; }

  /// Nearest first.
  std::vector<Neighbour<S>> take() {
    kept_ = k_;
    if (std::ssize(found_) > k_) cut();
    sort_places(std::span(found_), 0, std::ssize(found_), is_nearer);
    return std::move(found_);
  }

 private:
  static constexpr Index any_id = std::numeric_limits<Index>::max();

  /// The order of `Neighbour`, where only a tie takes a branch.
  static constexpr auto is_nearer = [](const Neighbour<S>& a, const Neighbour<S>& b) {
    if (a.distance == b.distance) [[unlikely]]
      return a.id < b.id;
    return a.distance < b.distance;
  };

  /// Drops all beyond those that it keeps. Doing so only now and then costs less than a heap.
  void cut() {
    sort_places(std::span(found_), kept_ - 1, kept_, is_nearer);
    bound_ = {found_[kept_ - 1].distance, keeps_ties_ ? any_id : found_[kept_ - 1].id};
    is_cut_ = true;
    const auto is_beyond = [&](const Neighbour<S>& each) { return is_nearer(bound_, each); };
    found_.erase(std::remove_if(found_.begin() + kept_, found_.end(), is_beyond), found_.end());
    next_cut_ = std::ssize(found_) * 4 / 3 + 1;
  }

  Index k_;
  Index kept_;
  Index next_cut_;
  Neighbour<S> bound_;
  Index excluded_;
  bool keeps_ties_;
  bool is_cut_ = false;
  std::vector<Neighbour<S>> found_;  // In no order.
};

}  // namespace detail
}  // namespace mensura
