#pragma once

#include <charconv>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <mensura/core/concepts.hpp>
#include <mensura/core/numerals.hpp>

namespace mensura {

template <class T>
concept LabelValue = std::integral<T> || std::convertible_to<const T&, std::string_view>;

/// The class of each row. A label is its text: `hid` and `hId` differ, and 7 equals "7".
///
/// The readers of files give an empty label to a row that has no class. Take such rows out, with
/// `rows_except`, before learning or voting.
class Labels {
 public:
  /// A class's place in `classes()`.
  using Code = std::int32_t;

  Labels() = default;

  /// From any range of integers or strings, an Eigen vector included. Integers convert implicitly.
  /// A `char` is a letter, unless the range holds one that cannot be printed.
  template <std::ranges::input_range Range>
    requires LabelValue<std::ranges::range_value_t<Range>>
  explicit(!IntegerRange<Range>) Labels(const Range& values) {
    using Item = std::ranges::range_value_t<Range>;
    for (const auto& value : values) push_back<Item>(value);
    if constexpr (std::same_as<Item, char>) {
      const auto is_printable = [](const std::string& c) { return c[0] >= ' ' && c[0] <= '~'; };
      if (std::ranges::all_of(classes_, is_printable)) return;
      std::vector<std::string> numbers;
      for (const std::string& c : classes_) numbers.push_back(std::to_string(c[0]));
      *this = renamed(numbers);
    }
  }

  /// From labels in braces.
  template <LabelValue T>
  Labels(std::initializer_list<T> values) : Labels(std::span(values.begin(), values.size())) {}

  /// Adds a row with this label.
  template <LabelValue T>
  void push_back(const T& value) {
    if constexpr (std::same_as<T, char>) {
      codes_.push_back(add_class(std::string(1, value)));
    } else if constexpr (std::integral<T>) {
      codes_.push_back(add_class(std::to_string(value)));
    } else {
      codes_.push_back(add_class(std::string(std::string_view(value))));
    }
  }

  /// Makes room for so many rows.
  void reserve(Index rows) { codes_.reserve(rows); }

  /// Makes `label` a class, even if no row has it, and returns its code.
  Code add_class(const std::string& label) {
    const auto [entry, is_new] = code_of_.try_emplace(label, static_cast<Code>(classes_.size()));
    if (is_new) classes_.push_back(label);
    return entry->second;
  }

  /// The count of rows.
  [[nodiscard]] Index size() const { return std::ssize(codes_); }
  /// The label of a row.
  [[nodiscard]] const std::string& operator[](Index row) const& { return classes_[codes_[row]]; }
  MENSURA_COPY_IF_TEMPORARY(operator[])

  /// The distinct labels, in order of first appearance.
  [[nodiscard]] const std::vector<std::string>& classes() const& { return classes_; }
  MENSURA_COPY_IF_TEMPORARY(classes)
  /// The count of distinct labels.
  [[nodiscard]] Index class_count() const { return std::ssize(classes_); }

  /// Each row's place in `classes()`. The codes of two `Labels` have nothing to do with each other.
  [[nodiscard]] const std::vector<Code>& codes() const& { return codes_; }
  MENSURA_COPY_IF_TEMPORARY(codes)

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

  /// The rows, ascending, whose label is none of `labels`, nor another spelling of a number there.
  [[nodiscard]] std::vector<Index> rows_except(const std::vector<std::string>& labels) const {
    const Labels unwanted = Labels(labels).spelled_as(*this);
    std::vector<Index> rows;
    for (Index row = 0; row < size(); ++row) {
      if (!unwanted.find((*this)[row])) rows.push_back(row);
    }
    return rows;
  }

  /// The same labels, with `names` in the place of `classes()`. Classes that get one name become
  /// one. Throws DataError unless there is a name for each.
  [[nodiscard]] Labels renamed(const std::vector<std::string>& names) const {
    if (names.size() != classes_.size())
      detail::fail<DataError>("names: has ", names.size(), " for ", class_count(), " classes");
    Labels result(names);
    std::vector<Code> codes(codes_.size());
    for (Index row = 0; row < size(); ++row) codes[row] = result.codes_[codes_[row]];
    result.codes_ = std::move(codes);
    return result;
  }

  /// The same labels, with whole numbers written as `other` has them: "1.0" and "True" become "1"
  /// if that is its spelling. 1.10 and 007 stay, and so does a number that a side spells in two
  /// ways.
  [[nodiscard]] Labels spelled_as(const Labels& other) const {
    const std::map<double, Index> theirs = other.classes_by_value();
    std::vector<std::string> names = classes_;
    for (const auto& [value, code] : classes_by_value()) {
      const auto match = theirs.find(value);
      if (code >= 0 && match != theirs.end() && match->second >= 0)
        names[code] = other.classes_[match->second];
    }
    return renamed(names);
  }

  /// The labels as strings, letters or an integer type. Throws DataError if one is no such integer.
  template <class T>
    requires std::integral<T> || std::same_as<T, std::string>
  [[nodiscard]] std::vector<T> as() const {
    std::vector<T> values(codes_.size());
    [[maybe_unused]] const bool are_letters =
        std::ranges::all_of(classes_, [](const std::string& label) { return label.size() == 1; });
    for (Index row = 0; row < size(); ++row) {
      if constexpr (std::integral<T>) {
        values[row] = std::same_as<T, char> && are_letters ? (*this)[row][0] : integer_at<T>(row);
      } else {
        values[row] = (*this)[row];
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

 protected:
  /// The label of a row. Throws DataError if it is no such integer.
  template <std::integral T>
  [[nodiscard]] T integer_at(Index row) const {
    const std::string& text = (*this)[row];
    const char* const end = text.data() + text.size();
    T value = 0;
    const auto parsed = std::from_chars(text.data(), end, value);
    if (parsed.ec == std::errc{} && parsed.ptr == end) return value;
    detail::fail<DataError>("labels: row ", row, " is \"", text,
                            "\", which is no integer of the type asked for",
                            text.empty() ? ": it has no class, or was rejected" : "");
  }

 private:
  /// For each whole number, the class that spells it, or -1 if several do.
  [[nodiscard]] std::map<double, Index> classes_by_value() const {
    std::map<double, Index> codes;
    for (Index code = 0; code < class_count(); ++code) {
      const std::optional<double> value = detail::whole_value(classes_[code]);
      if (value && !codes.emplace(*value, code).second) codes[*value] = -1;
    }
    return codes;
  }

  std::vector<Code> codes_;
  std::vector<std::string> classes_;
  std::unordered_map<std::string, Code> code_of_;
};

/// `Labels` that read as integers, as a classifier predicts that was given integers. Reading an
/// empty one, of a query that was rejected, throws DataError.
template <std::integral T>
class IntegerLabels : public Labels {
 public:
  /// The label of a row.
  // NOLINTNEXTLINE(*-shadowing-base-method): reading as an integer is what this class is for
  [[nodiscard]] T operator[](Index row) const { return integer_at<T>(row); }

  // NOLINTBEGIN(*-explicit-*)
  /// All of them. Throws DataError for one that `U` cannot hold.
  template <std::integral U>
  operator std::vector<U>() const {
    return as<U>();
  }

  /// The same as an Eigen vector.
  template <std::integral U>
  operator Vector<U>() const {
    const std::vector<U> values = as<U>();
    return detail::as_row(std::span(values)).transpose();
  }
  // NOLINTEND(*-explicit-*)
};

namespace detail {

/// The type in which the library holds this supervision.
template <class Supervision>
using KindOf = std::conditional_t<IntegerRange<Supervision>, Labels, Supervision>;

}  // namespace detail

/// Names the kinds of supervision that a learner takes, so that another kind fails to compile.
/// Integers are `Labels`.
template <class Supervision, class... Kinds>
concept SupervisionOf = OneOf<detail::KindOf<Supervision>, Kinds...>;

namespace detail {

/// The count of rows in each class.
inline std::vector<Index> class_sizes(const Labels& labels) {
  std::vector<Index> sizes(labels.class_count(), 0);
  for (const Index code : labels.codes()) ++sizes[code];
  return sizes;
}

/// The classes that have rows, which those from `add_class` may not.
inline Index count_filled_classes(const Labels& labels) {
  const std::vector<Index> sizes = class_sizes(labels);
  return std::ssize(sizes) - std::ranges::count(sizes, 0);
}

/// Empties the labels that `unlabelled` names, in any spelling of a number.
inline Labels without_classes(const Labels& labels, const std::vector<std::string>& unlabelled) {
  if (unlabelled.empty()) return labels;
  const Labels unwanted = Labels(unlabelled).spelled_as(labels);
  std::vector<std::string> names = labels.classes();
  for (std::string& name : names) name = unwanted.find(name) ? "" : name;
  return labels.renamed(names);
}

}  // namespace detail
}  // namespace mensura
