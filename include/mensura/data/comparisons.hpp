#pragma once

#include <array>
#include <initializer_list>
#include <unordered_map>
#include <utility>
#include <vector>

#include <mensura/core/check.hpp>

namespace mensura {

/// Two rows that should be close, or far apart.
struct Pair {
  Index first = 0;      ///< The number of one row, from 0.
  Index second = 0;     ///< The number of the other.
  bool similar = true;  ///< Whether they should be close.
  double weight = 1;    ///< How much this pair counts in the loss.
};

/// `anchor` should be closer to `positive` than to `negative`.
struct Triplet {
  Index anchor = 0;    ///< The number of a row, from 0.
  Index positive = 0;  ///< A row that should be close to it.
  Index negative = 0;  ///< A row that should be further from it.
  double weight = 1;   ///< How much this triplet counts in the loss.
};

/// The rows `near_first` and `near_second` should be closer together than the other two.
struct Quadruplet {
  Index near_first = 0;   ///< One row of the near pair, by its number from 0.
  Index near_second = 0;  ///< The other row of the near pair.
  Index far_first = 0;    ///< One row of the far pair.
  Index far_second = 0;   ///< The other row of the far pair.
  double weight = 1;      ///< How much this quadruplet counts in the loss.
};

namespace detail {

template <class Item>
inline constexpr const char* name_of = std::same_as<Item, Pair>      ? "pair"
                                       : std::same_as<Item, Triplet> ? "triplet"
                                                                     : "quadruplet";

inline std::array<Index, 2> rows_of(const Pair& pair) { return {pair.first, pair.second}; }

inline std::array<Index, 3> rows_of(const Triplet& triplet) {
  return {triplet.anchor, triplet.positive, triplet.negative};
}

inline std::array<Index, 4> rows_of(const Quadruplet& item) {
  return {item.near_first, item.near_second, item.far_first, item.far_second};
}

}  // namespace detail

/// A list of pairs, triplets or quadruplets, which name rows by index.
template <class Item>
  requires std::same_as<Item, Pair> || std::same_as<Item, Triplet> || std::same_as<Item, Quadruplet>
class Comparisons {
 public:
  Comparisons() = default;
  /// From a list of items.
  explicit Comparisons(std::vector<Item> items) : items_(std::move(items)) {}
  /// From items in braces.
  Comparisons(std::initializer_list<Item> items) : items_(items) {}

  /// Adds an item.
  void push_back(const Item& item) { items_.push_back(item); }

  /// The count of items.
  [[nodiscard]] Index size() const { return std::ssize(items_); }
  /// Item `i`.
  [[nodiscard]] const Item& operator[](Index i) const& { return items_[i]; }
  MENSURA_COPY_IF_TEMPORARY(operator[])
  /// For range-based loops.
  [[nodiscard]] auto begin() const { return items_.begin(); }
  /// For range-based loops.
  [[nodiscard]] auto end() const { return items_.end(); }

  /// Those that name only `rows`, renumbered to go with `select_rows(x, rows)`. A row that is
  /// listed twice gets its first place. Throws DataError for a negative index.
  [[nodiscard]] Comparisons select(std::span<const Index> rows) const {
    std::unordered_map<Index, Index> places;
    for (Index place = 0; place < std::ssize(rows); ++place) {
      if (rows[place] < 0)
        detail::fail<DataError>("select: row index ", rows[place], " is negative");
      places.emplace(rows[place], place);
    }
    const auto renumber = [&](Index& row) {
      const auto found = places.find(row);
      if (found != places.end()) row = found->second;
      return found != places.end();
    };
    Comparisons selected;
    for (Item item : items_) {
      if constexpr (std::same_as<Item, Pair>) {
        if (renumber(item.first) && renumber(item.second)) selected.push_back(item);
      } else if constexpr (std::same_as<Item, Quadruplet>) {
        if (renumber(item.near_first) && renumber(item.near_second) && renumber(item.far_first) &&
            renumber(item.far_second))
          selected.push_back(item);
      } else if (renumber(item.anchor) && renumber(item.positive) && renumber(item.negative)) {
        selected.push_back(item);
      }
    }
    return selected;
  }

 private:
  std::vector<Item> items_;
};

/// Pairs of rows that are similar or dissimilar.
using Pairs = Comparisons<Pair>;
/// Triplets of an anchor, a positive and a negative.
using Triplets = Comparisons<Triplet>;
/// Quadruplets of a near pair and a far pair.
using Quadruplets = Comparisons<Quadruplet>;

namespace detail {

/// Throws DataError for an empty list, an index out of range or a bad weight.
template <class Item>
void check_comparisons(const Comparisons<Item>& items, Index rows) {
  const char* const kind = name_of<Item>;
  if (items.size() == 0) fail<DataError>(kind, "s: the list is empty");
  for (Index i = 0; i < items.size(); ++i) {
    for (const Index row : rows_of(items[i])) {
      if (row < 0 || row >= rows) check_row_index(row, rows, concat(kind, ' ', i));
    }
    if (const double weight = items[i].weight; !is_finite(weight) || weight < 0) {
      fail<DataError>(kind, ' ', i, ": its weight is ", weight,
                      "; a weight must be finite and not negative");
    }
  }
}

}  // namespace detail
}  // namespace mensura
