#pragma once

#include <bit>
#include <functional>
#include <string_view>
#include <vector>

#include <mensura/core/types.hpp>

namespace mensura::detail {

/// For each row, the first row that has the same bits: itself, unless it is a copy.
template <Real S>
std::vector<Index> first_copies(const Matrix<S>& rows) {
  const auto bytes = [&](Index i) {
    return std::string_view(reinterpret_cast<const char*>(row_span(rows, i).data()),
                            rows.cols() * sizeof(S));
  };
  std::vector<Index> first(rows.rows());
  std::vector<Index> seen(std::bit_ceil(2 * first.size()), -1);  // Open addressing.
  for (Index i = 0; i < rows.rows(); ++i) {
    std::size_t slot = std::hash<std::string_view>{}(bytes(i)) & (seen.size() - 1);
    while (seen[slot] >= 0 && bytes(seen[slot]) != bytes(i)) slot = (slot + 1) & (seen.size() - 1);
    if (seen[slot] < 0) seen[slot] = i;
    first[i] = seen[slot];
  }
  return first;
}

}  // namespace mensura::detail
