#pragma once

#include <charconv>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <mensura/core/check.hpp>

namespace mensura {

template <class T>
concept LabelValue = std::integral<T> || std::convertible_to<const T&, std::string_view>;

/// The class of each row. A label is its text: `hid` and `hId` differ, and 7 equals "7".
class Labels {
 public:
  using Code = std::int32_t;

  Labels() = default;

  /// From any range of integers or strings, an Eigen vector included.
  template <std::ranges::input_range Range>
    requires LabelValue<std::ranges::range_value_t<Range>>
  explicit Labels(const Range& values) {
    for (const auto& value : values) push_back<std::ranges::range_value_t<Range>>(value);
  }

  template <LabelValue T>
  Labels(std::initializer_list<T> values) {
    for (const T& value : values) push_back(value);
  }

  template <LabelValue T>
  void push_back(const T& value) {
    if constexpr (std::integral<T>) {
      codes_.push_back(add_class(std::to_string(value)));
    } else {
      codes_.push_back(add_class(std::string(std::string_view(value))));
    }
  }

  void reserve(Index rows) { codes_.reserve(rows); }

  /// Makes `label` a class, even if no row has it, and returns its code.
  Code add_class(const std::string& label) {
    const auto [entry, is_new] = code_of_.try_emplace(label, static_cast<Code>(classes_.size()));
    if (is_new) classes_.push_back(label);
    return entry->second;
  }

  [[nodiscard]] Index size() const { return std::ssize(codes_); }
  [[nodiscard]] const std::string& operator[](Index row) const { return classes_[codes_[row]]; }

  /// The distinct labels, in order of first appearance.
  [[nodiscard]] const std::vector<std::string>& classes() const { return classes_; }
  [[nodiscard]] Index class_count() const { return std::ssize(classes_); }

  /// Each row's place in `classes()`. The codes of two `Labels` have nothing to do with each other.
  [[nodiscard]] const std::vector<Code>& codes() const { return codes_; }

  /// The place of `label` in `classes()`, if it is there.
  [[nodiscard]] std::optional<Index> find(const std::string& label) const {
    const auto entry = code_of_.find(label);
    return entry == code_of_.end() ? std::nullopt : std::optional<Index>(entry->second);
  }

  /// The rows of each class, ascending.
  [[nodiscard]] std::vector<std::vector<Index>> rows_by_class() const {
    std::vector<std::vector<Index>> members(classes_.size());
    for (Index row = 0; row < size(); ++row) members[codes_[row]].push_back(row);
    return members;
  }

  /// The labels of `rows`, in that order. Throws DataError for a row out of range.
  [[nodiscard]] Labels select(std::span<const Index> rows) const {
    Labels selected;
    for (const Index row : rows) {
      detail::check_row_index(row, size(), "Labels::select");
      selected.push_back((*this)[row]);
    }
    return selected;
  }

  /// The labels as strings or as an integer type. Throws DataError if one is no such integer.
  template <class T>
    requires std::integral<T> || std::same_as<T, std::string>
  [[nodiscard]] std::vector<T> as() const {
    std::vector<T> values(codes_.size());
    for (Index row = 0; row < size(); ++row) {
      const std::string& text = (*this)[row];
      if constexpr (std::integral<T>) {
        const char* const end = text.data() + text.size();
        const auto parsed = std::from_chars(text.data(), end, values[row]);
        if (parsed.ec != std::errc{} || parsed.ptr != end) {
          detail::fail<DataError>("labels: row ", row, " is \"", text,
                                  "\", which is no integer of the type asked for");
        }
      } else {
        values[row] = text;
      }
    }
    return values;
  }

  /// Equal labels row by row.
  friend bool operator==(const Labels& a, const Labels& b) {
    Index row = 0;
    while (row < a.size() && row < b.size() && a[row] == b[row]) ++row;
    return row == a.size() && row == b.size();
  }

 private:
  std::vector<Code> codes_;
  std::vector<std::string> classes_;
  std::unordered_map<std::string, Code> code_of_;
};

}  // namespace mensura
