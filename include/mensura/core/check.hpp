#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

#include <mensura/core/error.hpp>
#include <mensura/core/types.hpp>

namespace mensura::detail {

template <Real S>
using Bits = std::conditional_t<sizeof(S) == 4, std::uint32_t, std::uint64_t>;

/// The bits of |x|, which order as the values do, with infinity and then NaN on top.
template <Real S>
constexpr Bits<S> magnitude_bits(S x) {
  return std::bit_cast<Bits<S>>(x) & (~Bits<S>{0} >> 1U);
}

/// Tests the bits, because -ffast-math folds `std::isfinite` to true.
template <Real S>
constexpr bool is_finite(S x) {
  return magnitude_bits(x) <= magnitude_bits(largest<S>);
}

template <Real S>
constexpr bool is_nan(S x) {
  return magnitude_bits(x) > magnitude_bits(largest<S>) + 1;
}

template <Real S>
bool all_finite(std::span<const S> values) {
  // Adding 1 to an exponent of all ones carries into the sign bit. With no early exit, and one
  // accumulator for each lane, compilers vectorise this even at -O2.
  constexpr Bits<S> carry = (~Bits<S>{0} >> 1U) - magnitude_bits(largest<S>);
  std::array<Bits<S>, 64 / sizeof(S)> lanes{};
  for (; values.size() >= lanes.size(); values = values.subspan(lanes.size())) {
    for (std::size_t j = 0; j < lanes.size(); ++j) lanes[j] |= magnitude_bits(values[j]) + carry;
  }
  Bits<S> all = 0;
  for (const Bits<S> lane : lanes) all |= lane;
  for (const S value : values) all |= magnitude_bits(value) + carry;
  return all <= ~Bits<S>{0} >> 1U;
}

template <Real S>
[[noreturn]] void refuse_value(S value, std::string_view name, Index row, Index column) {
  fail<DataError>(name, ": row ", row, ", column ", column, " is ",
                  is_nan(value) ? "NaN" : "infinite", "; every value must be finite");
}

/// Throws DataError at the first NaN or infinity in `values`, which are row `row` of `name`.
template <Real S>
void check_finite(std::span<const S> values, std::string_view name, Index row) {
  if (all_finite(values)) return;
  Index column = 0;
  while (is_finite(values[column])) ++column;
  refuse_value(values[column], name, row, column);
}

template <Real S>
void check_finite(const Matrix<S>& values, std::string_view name) {
  for (Index i = 0; i < values.rows(); ++i) check_finite(row_span(values, i), name, i);
}

inline void check_columns(Index given, Index expected, std::string_view name) {
  if (given == expected) return;
  fail<DataError>(name, ": has ", given, " columns, but the metric takes ", expected);
}

/// Supervision called `name` must have an entry for each row.
inline void check_one_per_row(Index entries, Index rows, std::string_view name) {
  if (entries == rows) return;
  fail<DataError>(name, ": has ", entries, " entries for ", rows, " rows; the lengths must match");
}

inline void check_row_index(Index row, Index rows, std::string_view name) {
  if (row >= 0 && row < rows) return;
  fail<DataError>(name, ": row index ", row, " is out of range; there are ", rows, " rows");
}

inline void check_at_least(double value, double low, std::string_view option) {
  if (is_finite(value) && value >= low) return;
  fail<OptionError>(option, " is ", value, "; it must be at least ", low);
}

inline void check_between(double value, double low, double high, std::string_view option) {
  if (is_finite(value) && value >= low && value <= high) return;
  fail<OptionError>(option, " is ", value, "; it must be between ", low, " and ", high);
}

inline void check_positive(double value, std::string_view option) {
  if (is_finite(value) && value > 0) return;
  fail<OptionError>(option, " is ", value, "; it must be above 0");
}

// An option that is left automatic is always in range.

template <class T>
void check_at_least(const std::optional<T>& value, double low, std::string_view option) {
  if (value) check_at_least(*value, low, option);
}

template <class T>
void check_between(const std::optional<T>& value, double low, double high,
                   std::string_view option) {
  if (value) check_between(*value, low, high, option);
}

template <class T>
void check_positive(const std::optional<T>& value, std::string_view option) {
  if (value) check_positive(*value, option);
}

}  // namespace mensura::detail
