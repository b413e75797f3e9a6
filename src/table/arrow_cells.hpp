#pragma once

#include <cstring>

#include <mensura/table/value.hpp>

#include "arrow_abi.hpp"

// One cell of an Arrow array. Dates, times and durations become ISO text, as a file has them, so
// that one reader serves both.

namespace mensura::detail {

/// A cell's place in its array's buffers. A null has no array.
struct ArrowCell {
  const ArrowArray* array = nullptr;
  Index place = 0;

  /// The one at this index, which does not count the array's offset.
  static ArrowCell at(const ArrowArray* array, Index index) {
    const ArrowCell cell{array, array->offset + index};
    const bool has_nulls =
        array->null_count != 0 && array->n_buffers > 0 && array->buffers[0] != nullptr;
    return has_nulls && !cell.bit(0) ? ArrowCell{} : cell;
  }

  [[nodiscard]] const char* buffer(Index number) const {
    return static_cast<const char*>(array->buffers[number]);
  }

  [[nodiscard]] bool bit(Index number) const {
    return (static_cast<unsigned char>(buffer(number)[place / 8]) >> (place % 8) & 1U) != 0;
  }

  /// Its item in the second buffer.
  template <class T>
    requires std::is_trivially_copyable_v<T>
  [[nodiscard]] T item() const {
    T value;
    std::memcpy(&value, buffer(1) + place * sizeof(T), sizeof(T));
    return value;
  }

  /// By the letter of its format.
  [[nodiscard]] Index integer(char format) const;

  /// Where its bytes or its items begin, and where they end.
  [[nodiscard]] std::pair<Index, Index> range(bool is_large) const {
    const char format = is_large ? 'l' : 'i';
    return {integer(format), ArrowCell{array, place + 1}.integer(format)};
  }

  static bool is_string(std::string_view format) {
    return format == "u" || format == "U" || format == "vu";
  }

  /// Of a string or a binary cell.
  [[nodiscard]] std::string_view bytes(std::string_view format) const;

  /// Empty unless the format is that of one value.
  [[nodiscard]] std::optional<Value> value(std::string_view format) const;
};

}  // namespace mensura::detail
