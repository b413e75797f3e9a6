#pragma once

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include <mensura/core/check.hpp>
#include <mensura/core/lazy.hpp>
#include <mensura/core/random.hpp>
#include <mensura/core/shared_list.hpp>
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
  /// One id.
  template <detail::IdValue<Id> T>
  IdList(const T& id) : values(1, Id(id)) {}

  /// Ids in braces.
  IdList(std::initializer_list<Id> ids) : values(ids) {}

  /// A range of ids.
  template <detail::IdRange<Id> Range>
  IdList(const Range& ids) {
    for (const auto& id : ids) values.emplace_back(id);
  }
  // NOLINTEND(*-explicit-*)

  std::vector<Id> values;  ///< The ids, in order.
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

/// The rows' numbers, which count all rows ever added, by position.
struct RowNumbers {
  std::vector<Index> values{};  ///< Ascending.
  Index next = 0;
};

/// Throws DataError if one of `ids` is repeated, or `is_in_use`.
template <RowId Id, std::predicate<const Id&> InUse>
void check_new_ids(std::vector<Id> ids, const InUse& is_in_use) {
  std::sort(ids.begin(), ids.end());
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (is_in_use(ids[i]))
      fail<DataError>("the index already has a row with id ", shown_id(ids[i]),
                      "; replace or remove it");
    if (i > 0 && ids[i] == ids[i - 1])
      fail<DataError>("ids: ", shown_id(ids[i]), " is given more than once");
  }
}

/// The id at each position of an index: one of the caller's choice, or else the row's number. It is
/// an immutable value, whose copies share their entries.
template <RowId Id>
class RowIds {
 public:
  RowIds() = default;
  explicit RowIds(RowNumbers numbers)
    requires std::same_as<Id, Index>
      : numbers_(std::move(numbers.values)), next_(numbers.next) {}

  /// With an id for each number. Throws DataError otherwise, or if one is repeated.
  RowIds(const RowNumbers& numbers, const std::vector<Id>& ids) {
    check_one_per_row(std::ssize(ids), std::ssize(numbers.values), "ids");
    check_new(ids);
    *this = with(numbers, &ids);
  }

  [[nodiscard]] Index size() const { return numbers_.size(); }
  [[nodiscard]] bool are_chosen() const { return are_chosen_; }
  [[nodiscard]] Index next_number() const { return next_; }
  [[nodiscard]] RowNumbers numbers() const { return {numbers_.all(), next_}; }

  [[nodiscard]] const Id& operator[](Index position) const { return list()[position]; }

  /// By position. The first call takes time in proportion to them.
  [[nodiscard]] const std::vector<Id>& all() const {
    return all_.get([&] { return list().all(); });
  }

  [[nodiscard]] std::optional<Index> find(const Id& id) const {
    if constexpr (std::same_as<Id, Index>) {
      const auto [number, position] = numbers_.find(id);
      if (!are_chosen_) return number != nullptr ? std::optional(position) : std::nullopt;
    }
    const Entry* const entry = by_id_.find(id, &Entry::first).item;
    return entry != nullptr ? std::optional(numbers_.lower_bound(entry->second)) : std::nullopt;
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
  [[nodiscard]] std::vector<Index> distinct_positions_of(const std::vector<Id>& ids) const {
    std::vector<Index> positions = positions_of(ids);
    check_new_ids(ids, [](const Id& /*id*/) { return false; });
    std::sort(positions.begin(), positions.end());
    return positions;
  }

  /// Ascending. Unknown and repeated ids are passed over.
  [[nodiscard]] std::vector<Index> positions_among(const std::vector<Id>& ids) const {
    std::vector<Index> positions;
    for (const Id& id : ids) {
      if (const std::optional<Index> position = find(id)) positions.push_back(*position);
    }
    std::sort(positions.begin(), positions.end());
    positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
    return positions;
  }

  /// Throws DataError unless these can all be added.
  void check_new(const std::vector<Id>& ids) const {
    check_new_ids(ids,
                  [&](const Id& id) { return by_id_.find(id, &Entry::first).item != nullptr; });
  }

  /// The next so many numbers.
  [[nodiscard]] RowNumbers fresh_numbers(Index count) const {
    RowNumbers numbers{std::vector<Index>(count), next_ + count};
    std::iota(numbers.values.begin(), numbers.values.end(), next_);
    return numbers;
  }

  /// With more rows, whose numbers are above all others. Their `ids` may be null, or else are after
  /// `check_new`.
  [[nodiscard]] RowIds with(const RowNumbers& numbers, const std::vector<Id>* ids) const {
    RowIds more = changed();
    more.numbers_ = numbers_.appended(numbers.values);
    more.next_ = numbers.next;
    if (ids == nullptr) return more;
    std::vector<Entry> entries;
    for (const Id& id : *ids) entries.emplace_back(id, numbers.values[entries.size()]);
    more.are_chosen_ = true;
    more.chosen_ = chosen_.appended(*ids);
    more.by_id_ = by_id_.with_sorted(std::move(entries), &Entry::first);
    return more;
  }

  [[nodiscard]] RowIds without(std::span<const Index> ascending_positions) const {
    RowIds fewer = changed();
    fewer.numbers_ = numbers_.without(ascending_positions);
    if (!are_chosen_) return fewer;
    std::vector<Index> entries;
    for (const Index position : ascending_positions)
      entries.push_back(by_id_.lower_bound(chosen_[position], &Entry::first));
    std::sort(entries.begin(), entries.end());
    fewer.chosen_ = chosen_.without(ascending_positions);
    fewer.by_id_ = by_id_.without(entries);
    return fewer;
  }

  [[nodiscard]] RowIds select(std::span<const Index> ascending_positions) const {
    const std::vector<Id> ids =
        are_chosen_ ? chosen_.select(ascending_positions).all() : std::vector<Id>();
    return RowIds().with({numbers_.select(ascending_positions).all(), next_},
                         are_chosen_ ? &ids : nullptr);
  }

 private:
  using Entry = std::pair<Id, Index>;  // With its number.

  [[nodiscard]] const SharedList<Id>& list() const {
    if constexpr (std::same_as<Id, Index>) {
      if (!are_chosen_) return numbers_;
    }
    return chosen_;
  }

  [[nodiscard]] RowIds changed() const {
    RowIds copy = *this;
    copy.all_ = {};
    return copy;
  }

  SharedList<Index> numbers_;
  Index next_ = 0;
  bool are_chosen_ = !std::same_as<Id, Index>;
  SharedList<Id> chosen_;
  SharedList<Entry> by_id_;
  Lazy<std::vector<Id>> all_;
};

}  // namespace detail
}  // namespace mensura
