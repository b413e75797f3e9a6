#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <mensura/search/sieve.hpp>

// An index's points, at the positions 0, 1, 2, ..., in pages that never change. A change makes a
// new store that shares all other pages. So it cannot fail half way, and a copy is cheap.

namespace mensura::detail {

/// As many points as stay in cache while a block of queries passes over them.
inline constexpr Index points_per_page = 512;

template <Real S>
struct Page {
  std::shared_ptr<const Points<S>> points{};
  std::shared_ptr<const SievedPoints> sieved{};
  Index first = 0;  ///< The position of its first point.

  static Page of(Points<S> points) {
    return {std::make_shared<const Points<S>>(std::move(points))};
  }

  [[nodiscard]] Index end() const { return first + points->rows(); }
};

/// It knows nothing of the model that made the points. All have the form of the first.
template <Real S>
struct PointStore {
  bool is_euclidean = false;
  std::vector<Page<S>> pages{};
  /// A frame that no longer suits the points costs speed, never exactness. It is renewed each time
  /// as many have come as it was made for.
  Frame<S> frame{};
  Index until_new_frame = 0;

  [[nodiscard]] Index size() const { return pages.empty() ? 0 : pages.back().end(); }
  [[nodiscard]] Index width() const { return pages.empty() ? 0 : pages.back().points->cols(); }
  [[nodiscard]] bool is_sparse() const {
    return !pages.empty() && pages.back().points->is_sparse();
  }
  [[nodiscard]] bool has_sieve() const {
    return is_euclidean && !is_sparse() && width() > 0 && width() <= simd::most_codes;
  }

  [[nodiscard]] Index page_of(Index position) const {
    const auto is_before = [&](const Page<S>& page) { return page.first <= position; };
    return std::partition_point(pages.begin(), pages.end(), is_before) - pages.begin() - 1;
  }

  /// `points`, in the form of those here.
  [[nodiscard]] Points<S> alike(Points<S> points) const {
    return pages.empty() ? std::move(points) : std::move(points).in_form(is_sparse());
  }

  [[nodiscard]] typename Points<S>::Source source_of(Index position) const {
    const Page<S>& page = pages[page_of(position)];
    return {page.points.get(), position - page.first};
  }

  /// With its zeros. Only a sparse store needs the `buffer`.
  [[nodiscard]] std::span<const S> point(Index position, std::span<S> buffer) const {
    const auto [points, row] = source_of(position);
    return points->whole_row(row, buffer);
  }

  [[nodiscard]] Points<S> points_at(std::span<const Index> positions) const {
    if (pages.empty()) return {};
    return Points<S>::gathered(std::ssize(positions), *pages[0].points,
                               [&](Index i) { return source_of(positions[i]); });
  }
};

/// Gives the pages their positions, and their sieves where they lack one, after `arrived` points.
template <Real S>
PointStore<S> completed(PointStore<S> store, Index arrived, const Workers& workers) {
  for (Index first = 0; Page<S> & page : store.pages) {
    page.first = first;
    first = page.end();
  }
  store.until_new_frame = std::min(store.until_new_frame - arrived, store.size());
  if (!store.has_sieve()) return store;
  const bool renew = store.until_new_frame <= 0;
  if (renew) {
    store.frame = Frame<S>(store.points_at(frame_sample(store.size())).dense);
    store.until_new_frame = store.size();
  }
  std::vector<Page<S>*> lacking;
  for (Page<S>& page : store.pages) {
    if (renew || !page.sieved) lacking.push_back(&page);
  }
  for_each_block(std::ssize(lacking), 1, workers, [&](Block one) {
    Page<S>& page = *lacking[one.index];
    page.sieved = std::make_shared<const SievedPoints>(store.frame, page.points->dense);
  });
  return store;
}

/// Points that are made a page at a time, so that they are never held twice.
template <Real S>
struct NewPoints {
  Index count;
  double numbers;  ///< That they hold in all.
  /// Gives a block of them, on any thread.
  std::function<Points<S>(Block, const Workers&)> make;

  /// It borrows them.
  static NewPoints of(const Points<S>& points) {
    const Index numbers = points.sparse ? 2 * points.sparse->nonzeros() : points.dense.size();
    return {points.rows(), static_cast<double>(numbers), [&points](Block block, const Workers&) {
              return points.middle_rows(block.first, block.size);
            }};
  }
};

template <Real S>
PointStore<S> with_added(PointStore<S> store, const NewPoints<S>& added, const Workers& workers) {
  if (added.count == 0) return store;
  check_memory(added.numbers * (sizeof(S) + 1) + 24 * static_cast<double>(added.count),
               "the index");
  const std::optional<bool> as_sparse =
      store.pages.empty() ? std::nullopt : std::optional(store.is_sparse());
  // The last page is made again, with as many new points as it has room for.
  Page<S> last;
  if (!store.pages.empty() && store.pages.back().points->rows() < points_per_page) {
    last = store.pages.back();
    store.pages.pop_back();
  }
  const Index carried = last.points ? last.points->rows() : 0;
  const Index kept = std::ssize(store.pages);
  const Index fresh = ceil_divide(carried + added.count, points_per_page);
  store.pages.resize(kept + fresh);
  // Pages share out the threads if there are enough of them, else the rows of each do.
  const bool by_pages = fresh > 1 && fresh >= 2 * workers.threads();
  const Workers serial = workers.serial();
  for_each_block(
      carried + added.count, points_per_page, by_pages ? workers : serial, [&](Block block) {
        const Index old = block.index == 0 ? carried : 0;
        Points<S> points = added.make({block.index, block.first + old - carried, block.size - old},
                                      by_pages ? serial : workers);
        if (as_sparse) points = std::move(points).in_form(*as_sparse);
        if (old > 0) {
          points =
              Points<S>::gathered(block.size, points, [&](Index i) -> typename Points<S>::Source {
                return {i < old ? last.points.get() : &points, i < old ? i : i - old};
              });
        }
        store.pages[kept + block.index] = Page<S>::of(std::move(points));
      });
  return completed(std::move(store), added.count, workers);
}
MENSURA_COMPILED(with_added);

/// A store for Euclidean search among `points`.
template <Real S>
PointStore<S> store_of(const Points<S>& points, const Workers& workers) {
  return with_added<S>({.is_euclidean = true}, NewPoints<S>::of(points), workers);
}

/// With row i of `points` at `positions[i]`.
template <Real S>
PointStore<S> with_replaced(PointStore<S> store, std::span<const Index> positions, Points<S> points,
                            const Workers& workers) {
  points = store.alike(std::move(points));
  std::vector<std::vector<typename Points<S>::Source>> sources(
      store.pages.size());  // Of pages that change.
  for (Index i = 0; i < points.rows(); ++i) {
    const Index number = store.page_of(positions[i]);
    const Page<S>& page = store.pages[number];
    for (Index row = std::ssize(sources[number]); row < page.points->rows(); ++row)
      sources[number].push_back({page.points.get(), row});
    sources[number][positions[i] - page.first] = {&points, i};
  }
  for (std::size_t number = 0; number < sources.size(); ++number) {
    if (sources[number].empty()) continue;
    store.pages[number] = Page<S>::of(Points<S>::gathered(
        std::ssize(sources[number]), points, [&](Index row) { return sources[number][row]; }));
  }
  return completed(std::move(store), points.rows(), workers);
}
MENSURA_COMPILED(with_replaced);

/// Without the points at these ascending positions. What is left of a page joins its neighbours as
/// far as they fit in one, so that pages stay half full on average.
template <Real S>
PointStore<S> with_removed(const PointStore<S>& store, std::span<const Index> positions,
                           const Workers& workers) {
  PointStore<S> result{store.is_euclidean, {}, store.frame, store.until_new_frame};
  std::vector<Index> pending;  // The positions that the next new page takes.
  const auto make_room = [&](Index count) {
    if (std::ssize(pending) + count <= points_per_page) return;
    result.pages.push_back(Page<S>::of(store.points_at(pending)));
    pending.clear();
  };
  for (const Page<S>& page : store.pages) {
    const auto removed =
        positions.first(std::ranges::lower_bound(positions, page.end()) - positions.begin());
    positions = positions.subspan(removed.size());
    make_room(page.points->rows() - std::ssize(removed));
    if (removed.empty() && pending.empty()) {
      result.pages.push_back(page);
      continue;
    }
    for (Index position = page.first; position < page.end(); ++position) {
      if (!std::ranges::binary_search(removed, position)) pending.push_back(position);
    }
  }
  make_room(points_per_page);
  return completed(std::move(result), 0, workers);
}
MENSURA_COMPILED(with_removed);

}  // namespace mensura::detail
