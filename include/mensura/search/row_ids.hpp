#pragma once

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <ranges>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <mensura/core/check.hpp>
#include <mensura/search/nearest_list.hpp>

namespace mensura {

namespace detail {

template <class T, class Id>
concept IdValue = (std::integral<Id> && std::convertible_to<const T&, Id>) ||
                  (!std::integral<Id> && std::convertible_to<const T&, std::string_view>);

template <class Range, class Id>
concept IdRange = std::ranges::input_range<Range> && !IdValue<Range, Id> &&
                  !std::convertible_to<const Range&, std::string_view> &&
                  !std::floating_point<std::ranges::range_value_t<Range>> &&
                  IdValue<std::ranges::range_value_t<Range>, Id>;

/// The type of id that a range of integers or texts stands for.
template <std::ranges::input_range Range, class T = std::ranges::range_value_t<Range>>
using IdIn =
    std::conditional_t<RowId<T>, T, std::conditional_t<std::integral<T>, Index, std::string>>;

}  // namespace detail

/// An argument that takes one id, a list in braces, or any range of them.
template <RowId Id>
struct IdList {
  // NOLINTBEGIN(*-explicit-*)
  template <detail::IdValue<Id> T>
  IdList(const T& id) : values(1, Id(id)) {}

  IdList(std::initializer_list<Id> ids) : values(ids) {}

  template <detail::IdRange<Id> Range>
  IdList(const Range& ids) {
    for (const auto& id : ids) values.emplace_back(id);
  }
  // NOLINTEND(*-explicit-*)

  std::vector<Id> values;
};

namespace detail {

template <RowId Id>
std::string shown_id(const Id& id) {
  if constexpr (std::integral<Id>) {
    return std::to_string(id);
  } else {
    return quoted_text(id);
  }
}

/// Moves the entries that are not at these ascending positions to the front, and drops the rest.
template <class T>
void erase_at(std::vector<T>& values, std::span<const Index> positions) {
  if (positions.empty()) return;
  auto out = values.begin() + positions[0];
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const auto end = i + 1 < positions.size() ? values.begin() + positions[i + 1] : values.end();
    out = std::move(values.begin() + positions[i] + 1, end, out);
  }
  values.erase(out, values.end());
}

/// The rows' numbers, which count all rows ever added, by position.
struct RowNumbers {
  std::vector<Index> values{};  ///< Ascending.
  Index next = 0;

  /// After this, adding so many cannot fail.
  void reserve(Index count) {
    if (values.size() + count > values.capacity()) values.reserve(values.size() * 3 / 2 + count);
  }

  void add(Index count) {
    reserve(count);
    for (; count > 0; --count) values.push_back(next++);
  }

  [[nodiscard]] std::optional<Index> position_of(Index number) const {
    const auto place = std::lower_bound(values.begin(), values.end(), number);
    if (place == values.end() || *place != number) return std::nullopt;
    return place - values.begin();
  }
};

/// The id at each position of an index: one of the caller's choice, or else the row's number.
/// A change that throws leaves it as it was.
template <RowId Id>
class RowIds {
 public:
  RowIds() = default;
  explicit RowIds(RowNumbers numbers)
    requires std::same_as<Id, Index>
      : numbers_(std::move(numbers)) {}

  /// With an id for each number. Throws DataError otherwise, or if one is repeated.
  RowIds(RowNumbers numbers, const std::vector<Id>& ids) : numbers_(std::move(numbers)) {
    check_one_per_row(std::ssize(ids), size(), "ids");
    check_new(ids);
    enter(ids, [&](Index i) { return numbers_.values[i]; });
  }

  [[nodiscard]] Index size() const { return std::ssize(numbers_.values); }
  [[nodiscard]] bool are_chosen() const { return are_chosen_; }
  [[nodiscard]] const RowNumbers& numbers() const { return numbers_; }

  /// By position.
  [[nodiscard]] const std::vector<Id>& all() const {
    if constexpr (std::same_as<Id, Index>) {
      if (!are_chosen_) return numbers_.values;
    }
    return chosen_;
  }

  [[nodiscard]] std::optional<Index> find(const Id& id) const {
    if constexpr (std::same_as<Id, Index>) {
      if (!are_chosen_) return numbers_.position_of(id);
    }
    const auto entry = number_of_.find(id);
    return entry == number_of_.end() ? std::nullopt : numbers_.position_of(entry->second);
  }

  /// Throws DataError for an unknown id.
  [[nodiscard]] std::vector<Index> positions_of(std::span<const Id> ids) const {
    std::vector<Index> positions;
    for (const Id& id : ids) {
      const std::optional<Index> position = find(id);
      if (!position) fail<DataError>("the index has no row with id ", shown_id(id));
      positions.push_back(*position);
    }
    return positions;
  }

  /// The same in ascending order. Also throws DataError for a repeated id.
  [[nodiscard]] std::vector<Index> distinct_positions_of(std::span<const Id> ids) const {
    std::vector<Index> positions = positions_of(ids);
    std::sort(positions.begin(), positions.end());
    const auto repeated = std::adjacent_find(positions.begin(), positions.end());
    if (repeated != positions.end()) refuse_repeated(all()[*repeated]);
    return positions;
  }

  /// Throws DataError unless these can all be added.
  void check_new(const std::vector<Id>& ids) const {
    std::unordered_map<Id, Index> seen;
    for (const Id& id : ids) {
      if (number_of_.contains(id))
        fail<DataError>("the index already has a row with id ", shown_id(id),
                        "; replace or remove it");
      if (!seen.try_emplace(id).second) refuse_repeated(id);
    }
  }

  void add_numbered(Index count) { numbers_.add(count); }

  /// After `check_new`.
  void add(const std::vector<Id>& ids) {
    numbers_.reserve(std::ssize(ids));
    enter(ids, [&](Index i) { return numbers_.next + i; });
    numbers_.add(std::ssize(ids));
  }

  void remove(std::span<const Index> ascending_positions) {
    erase_at(numbers_.values, ascending_positions);
    if (!are_chosen_) return;
    for (const Index position : ascending_positions) number_of_.erase(chosen_[position]);
    erase_at(chosen_, ascending_positions);
  }

 private:
  [[noreturn]] static void refuse_repeated(const Id& id) {
    fail<DataError>("ids: ", shown_id(id), " is given more than once");
  }

  template <std::invocable<Index> Number>
  void enter(const std::vector<Id>& ids, const Number& number) {
    const std::size_t before = chosen_.size();
    try {
      chosen_.insert(chosen_.end(), ids.begin(), ids.end());
      for (Index i = 0; i < std::ssize(ids); ++i) number_of_.try_emplace(ids[i], number(i));
    } catch (...) {
      for (const Id& id : ids) number_of_.erase(id);
      chosen_.resize(before);
      throw;
    }
    are_chosen_ = true;
  }

  RowNumbers numbers_;
  bool are_chosen_ = !std::same_as<Id, Index>;
  std::vector<Id> chosen_;
  std::unordered_map<Id, Index> number_of_;
};

}  // namespace detail
}  // namespace mensura
