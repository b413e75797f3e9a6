#pragma once

#include <algorithm>
#include <concepts>
#include <span>
#include <vector>

#include <mensura/core/check.hpp>

// Quickselect and quicksort with no branch on a comparison. Distances come in no order, so such a
// branch would be mispredicted half of the time, and that is most of what `std::nth_element` costs.

namespace mensura::detail {

/// Puts what is less than the median of three items before it, and returns its place.
template <class T, std::strict_weak_order<T, T> Less>
Index partition_around_median(std::span<T> items, const Less& less) {
  const Index last = std::ssize(items) - 1;
  T& low = items[last / 4];
  T& middle = items[last / 2];
  T& high = items[last - last / 4];
  if (less(high, low)) std::swap(low, high);
  if (less(middle, low)) std::swap(middle, low);
  std::swap(items[last], less(high, middle) ? high : middle);
  const T pivot = items[last];
  Index below = 0;
  for (Index i = 0; i < last; ++i) {
    const bool is_less = less(items[i], pivot);
    std::swap(items[i], items[below]);
    below += static_cast<Index>(is_less);
  }
  std::swap(items[below], items[last]);
  return below;
}

/// Gives the places from `first` to before `end` the items that they would have if all were sorted.
/// None before those is greater, and none after them less. `depth` bounds the time in a bad order.
template <class T, std::strict_weak_order<T, T> Less>
// NOLINTNEXTLINE(misc-no-recursion)
void sort_places(std::span<T> items, Index first, Index end, const Less& less, int depth = 48) {
  if (end <= 0 || first >= std::ssize(items)) return;
  if (items.size() <= 8 || depth == 0) return std::sort(items.begin(), items.end(), less);
  const Index place = partition_around_median(items, less);
  sort_places(items.first(place), first, end, less, depth - 1);
  sort_places(items.subspan(place + 1), first - place - 1, end - place - 1, less, depth - 1);
}

/// The median of those `sizes` that are finite and above 0, or else `otherwise`.
inline double usual_size(std::vector<double> sizes, double otherwise) {
  std::erase_if(sizes, [](double size) { return !is_finite(size) || size <= 0; });
  if (sizes.empty()) return otherwise;
  const auto middle = sizes.begin() + std::ssize(sizes) / 2;
  std::nth_element(sizes.begin(), middle, sizes.end());
  return *middle;
}

}  // namespace mensura::detail
