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
  std::shared_ptr<const Matrix<S>> points{};
  std::shared_ptr<const SievedPoints> sieved{};
  Index first = 0;  ///< The position of its first point.

  static Page of(Matrix<S> points) {
    return {std::make_shared<const Matrix<S>>(std::move(points))};
  }

  [[nodiscard]] Index end() const { return first + points->rows(); }
};

/// It knows nothing of the model that made the points.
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
  [[nodiscard]] bool has_sieve() const {
    return is_euclidean && width() > 0 && width() <= simd::most_codes;
  }

  [[nodiscard]] Index page_of(Index position) const {
    const auto is_before = [&](const Page<S>& page) { return page.first <= position; };
    return std::partition_point(pages.begin(), pages.end(), is_before) - pages.begin() - 1;
  }

  [[nodiscard]] std::span<const S> point(Index position) const {
    const Page<S>& page = pages[page_of(position)];
    return row_span(*page.points, position - page.first);
  }

  [[nodiscard]] Matrix<S> points_at(std::span<const Index> positions) const {
    check_matrix_fits<S>(std::ssize(positions), width(), "a copy of the index's rows");
    Matrix<S> points(std::ssize(positions), width());
    for (Index i = 0; i < points.rows(); ++i)
      std::copy_n(point(positions[i]).data(), width(), row_span(points, i).data());
    return points;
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
    std::vector<Index> sample(std::min<Index>(store.size(), 127));
    for (Index i = 0; i < std::ssize(sample); ++i)
      sample[i] = i * store.size() / std::ssize(sample);
    store.frame = Frame<S>(store.points_at(sample));
    store.until_new_frame = store.size();
  }
  std::vector<Page<S>*> lacking;
  for (Page<S>& page : store.pages) {
    if (renew || !page.sieved) lacking.push_back(&page);
  }
  for_each_block(std::ssize(lacking), 1, workers, [&](Block one) {
    Page<S>& page = *lacking[one.index];
    page.sieved = std::make_shared<const SievedPoints>(store.frame, *page.points);
  });
  return store;
}

/// Points that are made a page at a time, so that they are never held twice.
template <Real S>
struct NewPoints {
  Index count;
  Index width;
  /// Writes those from `first` on, on any thread.
  std::function<void(Index first, View<S> out, const Workers&)> write;

  /// It borrows them.
  static NewPoints of(const Matrix<S>& points) {
    return {points.rows(), points.cols(), [&points](Index first, View<S> out, const Workers&) {
              std::copy_n(row_span(points, first).data(), out.size(), out.data());
            }};
  }
};

template <Real S>
PointStore<S> with_added(PointStore<S> store, const NewPoints<S>& added, const Workers& workers) {
  if (added.count == 0) return store;
  check_memory(static_cast<double>(added.count) * (added.width * (sizeof(S) + 1.0) + 24),
               "the index");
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
        Matrix<S> points(block.size, added.width);
        const Index old = block.index == 0 ? carried : 0;
        if (old > 0) std::copy_n(last.points->data(), last.points->size(), points.data());
        added.write(block.first + old - carried, points.middleRows(old, block.size - old),
                    by_pages ? serial : workers);
        store.pages[kept + block.index] = Page<S>::of(std::move(points));
      });
  return completed(std::move(store), added.count, workers);
}
MENSURA_COMPILED(with_added);

/// A store for Euclidean search among `points`.
template <Real S>
PointStore<S> store_of(const Matrix<S>& points, const Workers& workers) {
  return with_added<S>({.is_euclidean = true}, NewPoints<S>::of(points), workers);
}

/// With row i of `points` at `positions[i]`.
template <Real S>
PointStore<S> with_replaced(PointStore<S> store, std::span<const Index> positions,
                            const Matrix<S>& points, const Workers& workers) {
  std::vector<std::shared_ptr<Matrix<S>>> copies(store.pages.size());
  for (Index i = 0; i < points.rows(); ++i) {
    const Index number = store.page_of(positions[i]);
    Page<S>& page = store.pages[number];
    if (!copies[number]) copies[number] = std::make_shared<Matrix<S>>(*page.points);
    page = {copies[number], nullptr, page.first};
    std::ranges::copy(row_span(points, i),
                      row_span(*copies[number], positions[i] - page.first).data());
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
    const auto doomed =
        positions.first(std::ranges::lower_bound(positions, page.end()) - positions.begin());
    positions = positions.subspan(doomed.size());
    make_room(page.points->rows() - std::ssize(doomed));
    if (doomed.empty() && pending.empty()) {
      result.pages.push_back(page);
      continue;
    }
    for (Index position = page.first; position < page.end(); ++position) {
      if (!std::ranges::binary_search(doomed, position)) pending.push_back(position);
    }
  }
  make_room(points_per_page);
  return completed(std::move(result), 0, workers);
}
MENSURA_COMPILED(with_removed);

}  // namespace mensura::detail
