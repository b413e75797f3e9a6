#pragma once

#include <algorithm>
#include <compare>
#include <vector>

#include <mensura/data/components.hpp>
#include <mensura/search/scan.hpp>

namespace mensura {

/// Two rows by their numbers, the lower first.
template <Real S>
struct NearPair {
  Index first = 0;   ///< The earlier row.
  Index second = 0;  ///< The later row.
  S distance = 0;    ///< Their distance.

  friend auto operator<=>(const NearPair&, const NearPair&) = default;
};

namespace detail {

template <Real S>
std::vector<NearPair<S>> near_pairs(const Points<S>& points, double distance,
                                    const Dissimilarity<S>& dissimilarity, const Control& control) {
  const Workers workers(control);
  PointStore<S> later =
      with_added<S>({.is_euclidean = !dissimilarity}, NewPoints<S>::of(points), workers);
  std::vector<NearPair<S>> pairs;
  for (Index first = 0; later.size() > 0;) {  // Each page asks itself and the pages after it.
    const Page<S> page = later.pages[0];
    std::vector<std::vector<Neighbour<S>>> found(page.positions());
    const auto keep = [&](Index i, std::vector<Neighbour<S>> nearest) {
      found[i] = std::move(nearest);
    };
    scan<S>(later, {*page.points, {}, {.radius = distance}, dissimilarity, keep}, workers);
    for (Index i = 0; i < page.positions(); ++i) {
      const auto before = std::ssize(pairs);
      for (const auto [to_other, other] : found[i]) {
        if (other > i) pairs.push_back({first + i, first + other, to_other});
      }
      std::sort(pairs.begin() + before, pairs.end());
    }
    check_memory(3.0 * sizeof(NearPair<S>) * static_cast<double>(pairs.size()), "so many pairs",
                 "; take a smaller distance");
    later.pages = later.pages.edited({{0, true}});
    first += page.positions();
    notify(control, {"finding pairs", first, points.rows()});
  }
  return pairs;
}

}  // namespace detail

/// All pairs of rows that are at most `distance` apart, in order of their rows. It is exact, and
/// takes time as the square of the rows. Throws OptionError if they do not fit in memory.
template <Metric M, RowDataOf<typename M::Scalar> X>
std::vector<NearPair<typename M::Scalar>> pairs_within(const M& metric, const X& rows,
                                                       double distance,
                                                       const Control& control = {}) {
  detail::check_at_least(distance, 0, "distance");
  return detail::near_pairs(detail::to_points(metric, rows, "rows", detail::Workers(control)),
                            distance, detail::dissimilarity_of(metric), control);
}

/// The sets of rows that chains of `pairs` connect. Each ascends, and they come in order of their
/// first rows. Two rows of a group may be further apart than any pair.
template <Real S>
std::vector<std::vector<Index>> connected_groups(const std::vector<NearPair<S>>& pairs) {
  std::vector<Index> rows;
  for (const NearPair<S>& pair : pairs) rows.insert(rows.end(), {pair.first, pair.second});
  std::sort(rows.begin(), rows.end());
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  const auto place_of = [&](Index row) {
    return std::ranges::lower_bound(rows, row) - rows.begin();
  };
  detail::Components components(std::ssize(rows));
  for (const NearPair<S>& pair : pairs)
    components.join(place_of(pair.first), place_of(pair.second));
  std::vector<std::vector<Index>> groups(rows.size());
  for (Index place = 0; place < std::ssize(rows); ++place)
    groups[components.first_of(place)].push_back(rows[place]);
  std::erase_if(groups, [](const std::vector<Index>& group) { return group.empty(); });
  return groups;
}

}  // namespace mensura
