#pragma once

#include <mensura/search/sieved_points.hpp>

namespace mensura::detail {

/// Takes a single query over one cluster of some pages that have heads.
///
/// It is bound by the bytes that it reads. So it first passes over the heads of all pages,
/// and measures only the most promising points of each. That brings its reach close to the final
/// one, and few of the other points are then still within it. Only a page that is left with many
/// is read again, by its whole codes.
template <Real S>
class HeadSieve {
 public:
  /// The `frames` have heads. It borrows the `pages`, and the `list` of the query in this `row`.
  HeadSieve(const SieveFrames<S>& frames, Index cluster, const Matrix<S>& queries,
            std::span<const Index> row, std::span<const NearestList<S>* const> list,
            std::span<const SievedPoints* const> pages)
      : cluster_(cluster),
        pages_(pages),
        by_heads_(frames, cluster, queries, row, list),
        by_wholes_(frames[cluster], queries, row, list) {}

  /// Calls `measure(page, point)` once for each distinct point that may be among the `k` nearest.
  /// Most come a little after their `fetch(page, point)`.
  template <std::invocable<Index, Index> Fetch, std::invocable<Index, Index> Measure>
  void sift(Index k, const Fetch& fetch, const Measure& measure) {
    const Index pages = std::ssize(pages_);
    std::vector<Visit> visits;
    for (Index page = 0; page <= pages; ++page) {
      if (page < pages) {
        // A page usually has k / (page + 1) of the nearest so far.
        visits.push_back(first_visit(page, ceil_divide(k, std::min(page + 1, (pages + 1) / 2))));
        for (const Candidate& each : promising(visits[page])) fetch(page, each.point);
      }
      if (page == 0) continue;
      for (const Candidate& each : promising(visits[page - 1])) measure(page - 1, each.point);
    }

    std::vector<Candidate> close;
    for (Visit& visit : visits) settle(visit, close);
    constexpr std::size_t ahead = 4;
    for (std::size_t n = 0; n < close.size() + ahead; ++n) {
      if (n < close.size()) fetch(close[n].page, close[n].point);
      if (n >= ahead && by_heads_.admits(0, close[n - ahead].bound))
        measure(close[n - ahead].page, close[n - ahead].point);
    }
    for (const Visit& visit : visits) {
      if (!visit.is_open) continue;
      const std::span<const Candidate> done = promising(visit);
      pages_[visit.page]->sift(cluster_, by_wholes_, [&](Index /*query*/, Index point) {
        if (std::ranges::find(done, point, &Candidate::point) == done.end())
          measure(visit.page, point);
      });
    }
  }

 private:
  /// The whole codes of so many points are read in the time that it takes to measure one.
  static constexpr Index codes_per_point = 12;

  struct Candidate {
    CodeBound bound;
    std::int32_t page;
    std::int32_t point;
  };

  /// A page's candidates are from `first` to before `end`, and those before `measured` are done.
  struct Visit {
    Index page;
    Index first;
    Index measured;
    Index end;
    bool is_open;  ///< Whether it needs its whole codes.
  };

  [[nodiscard]] const SievedPoints::Cluster& cluster_of(Index page) const {
    return (*pages_[page])[cluster_];
  }

  [[nodiscard]] std::span<Candidate> between(Index first, Index end) {
    return std::span(candidates_).subspan(first, end - first);
  }

  [[nodiscard]] std::span<Candidate> promising(const Visit& visit) {
    return between(visit.first, visit.measured);
  }

  /// Null if there are none, or no such page.
  [[nodiscard]] const CodeBlock* heads_of(Index page) const {
    if (page == std::ssize(pages_)) return nullptr;
    const std::optional<CodeBlock>& heads = cluster_of(page).heads;
    return heads ? &*heads : nullptr;
  }

  Visit first_visit(Index page, Index most_promising) {
    // Until its list is full, all points pass. If most do after that, the heads are of no use.
    constexpr Index trial_pages = 32;
    const std::vector<std::int16_t>& points = cluster_of(page).points;
    const CodeBlock* const heads = heads_of(page);
    const Index first = std::ssize(candidates_);
    if (heads == nullptr || (page > trial_pages && 2 * first > seen_))
      return {page, first, first, first, true};
    seen_ += std::ssize(points);
    by_heads_.list(*heads, heads_of(page + 1), [&](Index place, CodeBound bound) {
      if (place < std::ssize(points))
        candidates_.push_back({bound, static_cast<std::int32_t>(page), points[place]});
    });
    const std::span<Candidate> own = between(first, std::ssize(candidates_));
    const Index count = std::min(most_promising, std::ssize(own));
    std::partial_sort(own.begin(), own.begin() + count, own.end(),
                      [](const auto& a, const auto& b) { return a.bound.value < b.bound.value; });
    return {page, first, first + count, std::ssize(candidates_), false};
  }

  /// Adds those that are still in reach to `close`, unless they are too many.
  void settle(Visit& visit, std::vector<Candidate>& close) {
    if (visit.measured == visit.end) return;
    const Index before = std::ssize(close);
    for (const Candidate& each : between(visit.measured, visit.end)) {
      if (by_heads_.admits(0, each.bound)) close.push_back(each);
    }
    visit.is_open =
        codes_per_point * (std::ssize(close) - before) > std::ssize(cluster_of(visit.page).points);
    if (visit.is_open) close.resize(before);
  }

  Index cluster_;
  std::span<const SievedPoints* const> pages_;
  Sieve<S> by_heads_;
  Sieve<S> by_wholes_;
  std::vector<Candidate> candidates_;
  Index seen_ = 0;  // The points that those come from.
};

}  // namespace mensura::detail
