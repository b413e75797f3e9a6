#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <mensura/search/sieve.hpp>

namespace mensura::detail {

/// As many points as stay in cache while a block of queries passes over them.
inline constexpr Index points_per_page = 512;

template <Real S>
struct Page {
  std::vector<Index> ids{};  ///< Ascending, within a page and from page to page.
  Matrix<S> points{};
  SievedPoints<S> sieved{};
};

/// An index's points under their ids. It knows nothing of the model that made them.
template <Real S>
struct PointStore {
  bool is_euclidean = false;  ///< Only then is there a sieve.
  std::vector<Page<S>> pages{};
  Index size = 0;
  Index next_id = 0;
  /// A frame that no longer suits the points costs speed, never exactness. It is renewed each time
  /// as many have been added as it was made for: when `next_id` reaches the expiry.
  Frame<S> frame{};
  Index frame_expiry = 0;

  /// The page and the place in it.
  [[nodiscard]] std::optional<std::pair<Index, Index>> locate(Index id) const {
    const auto page = std::partition_point(pages.begin(), pages.end(),
                                           [&](const Page<S>& p) { return p.ids.back() < id; });
    if (page == pages.end()) return std::nullopt;
    const auto place = std::lower_bound(page->ids.begin(), page->ids.end(), id);
    if (*place != id) return std::nullopt;
    return std::pair(page - pages.begin(), place - page->ids.begin());
  }

  /// `locate` for an id that must be there. Throws DataError.
  [[nodiscard]] std::pair<Index, Index> place_of(Index id) const {
    const auto found = locate(id);
    if (!found) fail<DataError>("the index has no row with id ", id);
    return *found;
  }

  [[nodiscard]] Matrix<S> points_of(std::span<const Index> ids) const {
    const Index width = pages.empty() ? 0 : pages.front().points.cols();
    check_matrix_fits<S>(std::ssize(ids), width, "a copy of the index's rows");
    Matrix<S> points(std::ssize(ids), width);
    for (Index i = 0; i < points.rows(); ++i) {
      const auto [page, place] = place_of(ids[i]);
      std::copy_n(&pages[page].points(place, 0), width, &points(i, 0));
    }
    return points;
  }

  [[nodiscard]] SievedPoints<S> sieved(const Frame<S>& in, const Page<S>& page) const {
    return is_euclidean ? SievedPoints<S>(in, page.points) : SievedPoints<S>();
  }

  /// A frame for a few evenly spaced points, of those stored and these.
  [[nodiscard]] Frame<S> frame_with(const Matrix<S>& points) const {
    const Index total = size + points.rows();
    Matrix<S> sample(std::min<Index>(total, 127), points.cols());
    auto page = pages.begin();
    Index passed = 0;
    for (Index i = 0; i < sample.rows(); ++i) {
      const Index place = i * total / sample.rows();
      for (; page != pages.end() && place >= passed + page->points.rows(); ++page)
        passed += page->points.rows();
      const Matrix<S>& holder = page != pages.end() ? page->points : points;
      std::copy_n(&holder(place - passed, 0), sample.cols(), &sample(i, 0));
    }
    return Frame<S>(sample);
  }
};

/// Returns the id of the first. All that can fail or be stopped comes before the first change.
template <Real S>
Index add_points(PointStore<S>& store, const Matrix<S>& points, const Workers& workers) {
  const Index count = points.rows();
  if (count == 0) return store.next_id;
  check_matrix_fits<S>(count, 2 * points.cols(), "the index");
  const bool renew = store.next_id + count >= store.frame_expiry;
  Frame<S> frame = renew ? store.frame_with(points) : store.frame;

  // The last page is made again, with as many new points as it has room for.
  std::vector<Page<S>>& pages = store.pages;
  const Index kept = std::max<Index>(std::ssize(pages) - 1, 0);
  const Index carried = pages.empty() ? 0 : std::ssize(pages.back().ids);
  std::vector<Page<S>> fresh(ceil_divide(carried + count, points_per_page));
  for_each_block(carried + count, points_per_page, workers, [&](Block block) {
    Page<S>& page = fresh[block.index];
    page.points.resize(block.size, points.cols());
    for (Index i = block.first; i < block.first + block.size; ++i) {
      const bool is_old = i < carried;
      page.ids.push_back(is_old ? pages.back().ids[i] : store.next_id + i - carried);
      const S* const point = is_old ? &pages.back().points(i, 0) : &points(i - carried, 0);
      std::copy_n(point, points.cols(), &page.points(i - block.first, 0));
    }
    page.sieved = store.sieved(frame, page);
  });
  std::vector<SievedPoints<S>> renewed(renew ? kept : 0);
  for_each_block(std::ssize(renewed), 1, workers,
                 [&](Block one) { renewed[one.index] = store.sieved(frame, pages[one.index]); });

  pages.resize(kept + fresh.size());
  std::move(fresh.begin(), fresh.end(), pages.begin() + kept);
  for (std::size_t p = 0; p < renewed.size(); ++p) pages[p].sieved = std::move(renewed[p]);
  store.frame = std::move(frame);
  store.size += count;
  if (renew) store.frame_expiry = store.next_id + count + store.size;
  return std::exchange(store.next_id, store.next_id + count);
}
MENSURA_COMPILED(add_points);

/// Throws DataError if no point has this id.
template <Real S>
void remove_point(PointStore<S>& store, Index id) {
  const auto [page_number, place] = store.place_of(id);
  const auto page = store.pages.begin() + page_number;
  const std::span<S> values = values_of(page->points).subspan(place * page->points.cols());
  std::copy(values.begin() + page->points.cols(), values.end(), values.begin());
  page->points.conservativeResize(page->points.rows() - 1, Eigen::NoChange);
  page->ids.erase(page->ids.begin() + place);
  --store.size;
  if (page->ids.empty()) {
    store.pages.erase(page);
  } else {
    page->sieved = store.sieved(store.frame, *page);
  }
}
MENSURA_COMPILED(remove_point);

}  // namespace mensura::detail
