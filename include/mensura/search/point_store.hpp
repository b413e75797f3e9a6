#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <mensura/core/shared_list.hpp>
#include <mensura/search/sieved_points.hpp>

// An index's points, at the positions 0, 1, 2, ..., in pages that never change. A change makes a
// new store that shares all other pages. So it cannot fail half way, and a copy is cheap.

namespace mensura::detail {

/// As many points as stay in cache while a block of queries passes over them.
inline constexpr Index points_per_page = 512;

template <Real S>
struct Page {
  std::shared_ptr<const Points<S>> points{};
  std::shared_ptr<const SievedPoints> sieved{};
  bool is_growing = false;  ///< It is made again with each new point, and so gets no heads.

  static Page of(Points<S> points) {
    return {std::make_shared<const Points<S>>(std::move(points))};
  }

  [[nodiscard]] Index positions() const { return points->rows(); }
};

/// It knows nothing of the model that made the points. All have the form of the first.
template <Real S>
struct PointStore {
  using Pages = SharedList<Page<S>>;

  bool is_euclidean = false;
  bool is_served = false;  ///< Whether single queries are to come, which heads are for.
  Pages pages{};
  /// Null if there are no codes. Frames that no longer suit the points cost speed, never exactness.
  /// They are computed again each time the store has doubled.
  std::shared_ptr<const SieveFrames<S>> frames{};
  Index until_new_frames = 0;

  [[nodiscard]] Index size() const { return pages.size(); }
  [[nodiscard]] Index width() const { return size() == 0 ? 0 : pages[0].points->cols(); }
  [[nodiscard]] bool is_sparse() const { return size() > 0 && pages[0].points->is_sparse(); }

  [[nodiscard]] std::vector<typename Pages::Placed> placed_pages() const {
    std::vector<typename Pages::Placed> all;
    Index first = 0;
    pages.for_each([&](const Page<S>& page) {
      all.push_back({&page, std::exchange(first, first + page.positions())});
    });
    return all;
  }

  /// `points`, in the form of those here.
  [[nodiscard]] Points<S> alike(Points<S> points) const {
    return size() == 0 ? std::move(points) : std::move(points).in_form(is_sparse());
  }

  [[nodiscard]] typename Points<S>::Source source_of(Index position) const {
    const auto [page, first] = pages.locate(position);
    return {page->points.get(), position - first};
  }

  /// With its zeros. Only a sparse store needs the `buffer`.
  [[nodiscard]] std::span<const S> point(Index position, std::span<S> buffer) const {
    const auto [points, row] = source_of(position);
    return points->whole_row(row, buffer);
  }

  [[nodiscard]] Points<S> points_at(std::span<const Index> positions) const {
    if (size() == 0) return {};
    return Points<S>::gathered(std::ssize(positions), *pages[0].points,
                               [&](Index i) { return source_of(positions[i]); });
  }
};

/// Null for points that codes do not suit, or that are too few for them to pay.
template <Real S>
std::shared_ptr<const SieveFrames<S>> frames_for(const PointStore<S>& store,
                                                 const Workers& workers) {
  constexpr Index fewest_points = 32;
  // Fewer codes stay in the cache, and fewer points do not repay finding the axes.
  constexpr Index codes_for_heads = Index{1} << 22;
  constexpr Index sample_for_heads = 2048;
  const Index size = store.size();
  const Index width = store.width();
  if (!store.is_euclidean || store.is_sparse() || size < fewest_points || width == 0 ||
      width > simd::most_codes)
    return nullptr;
  const bool has_heads = store.is_served && width >= 32 && size >= 4 * sample_for_heads &&
                         size * width >= codes_for_heads;
  // At random, since even steps may fall in with a period of the rows.
  const auto sample = [&](Index count) {
    return store.points_at(Random(0).sample(size, std::min(size, count))).dense;
  };
  return std::make_shared<const SieveFrames<S>>(sample(frame_sample_size),
                                                sample(has_heads ? sample_for_heads : 0), workers);
}

/// After `edits` of its pages, which bring so many `arrived` points. It gives new pages their
/// codes.
template <Real S>
PointStore<S> edited(PointStore<S> store, std::vector<typename PointStore<S>::Pages::Edit> edits,
                     Index arrived, const Workers& workers) {
  typename PointStore<S>::Pages before = std::exchange(store.pages, store.pages.edited(edits));
  store.until_new_frames = std::min(store.until_new_frames - arrived, store.size());
  if (store.until_new_frames <= 0 || !store.frames) {
    store.frames = frames_for(store, workers);
    store.until_new_frames = store.size();
    if (!store.frames) return store;
    before = {};
    edits = {{0, false, store.pages.all()}};
  }
  std::vector<Page<S>*> fresh;
  for (auto& edit : edits) {
    for (Page<S>& page : edit.items) fresh.push_back(&page);
  }
  for_each_block(std::ssize(fresh), 1, workers, [&](Block one) {
    Page<S>& page = *fresh[one.index];
    page.sieved =
        std::make_shared<const SievedPoints>(*store.frames, page.points->dense, !page.is_growing);
  });
  store.pages = before.edited(std::move(edits));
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
PointStore<S> with_added(const PointStore<S>& store, const NewPoints<S>& added,
                         const Workers& workers) {
  if (added.count == 0) return store;
  check_memory(added.numbers * (sizeof(S) + 1) + 24 * static_cast<double>(added.count),
               "the index");
  const std::optional<bool> as_sparse =
      store.size() == 0 ? std::nullopt : std::optional(store.is_sparse());
  // The last page is made again, with as many new points as it has room for.
  Page<S> last;
  if (store.size() > 0 && store.pages[store.size() - 1].positions() < points_per_page)
    last = store.pages[store.size() - 1];
  const Index carried = last.points ? last.positions() : 0;
  const Index fresh = ceil_divide(carried + added.count, points_per_page);
  std::vector<Page<S>> pages(fresh);
  // Pages share out the threads if there are enough of them, else the rows of each do.
  const bool by_pages = fresh > 1 && fresh >= Index{2} * workers.threads();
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
        pages[block.index] = Page<S>::of(std::move(points));
        pages[block.index].is_growing = block.size < points_per_page;
      });
  return edited<S>(store, {{store.size() - carried, carried > 0, std::move(pages)}}, added.count,
                   workers);
}

/// A store for Euclidean search among `points`.
template <Real S>
PointStore<S> store_of(const Points<S>& points, const Workers& workers) {
  return with_added<S>({.is_euclidean = true}, NewPoints<S>::of(points), workers);
}

/// A store of the points at these positions.
template <Real S>
PointStore<S> with_only(const PointStore<S>& store, std::span<const Index> positions,
                        const Workers& workers) {
  const auto gather = [&](Block block, const Workers&) {
    return store.points_at(positions.subspan(block.first, block.size));
  };
  const Index count = std::ssize(positions);
  return with_added<S>(
      {store.is_euclidean, store.is_served},
      {count, static_cast<double>(store.is_sparse() ? 0 : count * store.width()), gather}, workers);
}

/// With row i of `points` at `positions[i]`.
template <Real S>
PointStore<S> with_replaced(const PointStore<S>& store, std::span<const Index> positions,
                            Points<S> points, const Workers& workers) {
  points = store.alike(std::move(points));
  std::map<Index, std::vector<typename Points<S>::Source>> sources;  // Of the pages that change.
  for (Index i = 0; i < points.rows(); ++i) {
    const auto [page, first] = store.pages.locate(positions[i]);
    auto& own = sources[first];
    while (std::ssize(own) < page->positions())
      own.push_back({page->points.get(), std::ssize(own)});
    own[positions[i] - first] = {&points, i};
  }
  std::vector<typename PointStore<S>::Pages::Edit> edits;
  for (const auto& entry : sources) {
    const auto source = [&](Index row) { return entry.second[row]; };
    edits.push_back({entry.first,
                     true,
                     {Page<S>::of(Points<S>::gathered(std::ssize(entry.second), points, source))}});
  }
  return edited(store, std::move(edits), points.rows(), workers);
}

/// Without the points at these ascending positions. What is left of a page joins the pages after it
/// as far as they fit in one, so that pages stay half full on average.
template <Real S>
PointStore<S> with_removed(const PointStore<S>& store, std::span<const Index> positions,
                           const Workers& workers) {
  std::vector<typename PointStore<S>::Pages::Edit> edits;
  while (!positions.empty()) {
    std::vector<Index> kept;
    for (Index first = store.pages.locate(positions[0]).first; first < store.size();) {
      const Index end = first + store.pages[first].positions();
      const auto removed =
          positions.first(std::ranges::lower_bound(positions, end) - positions.begin());
      if (std::ssize(kept) + end - first - std::ssize(removed) > points_per_page) break;
      positions = positions.subspan(removed.size());
      edits.push_back({first, true});
      for (; first < end; ++first) {
        if (!std::ranges::binary_search(removed, first)) kept.push_back(first);
      }
    }
    if (!kept.empty()) edits.back().items = {Page<S>::of(store.points_at(kept))};
  }
  return edited(store, std::move(edits), 0, workers);
}

}  // namespace mensura::detail
