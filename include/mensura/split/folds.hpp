#pragma once

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>
#include <vector>

#include <mensura/data/components.hpp>
#include <mensura/data/labels.hpp>
#include <mensura/data/relations.hpp>

// From the relations among rows to the folds that respect them.

namespace mensura {

/// Row indices, each list ascending.
struct Split {
  std::vector<Index> train{};  ///< The rows to train on.
  std::vector<Index> test{};   ///< The rows to test on.

  friend bool operator==(const Split&, const Split&) = default;
};

namespace detail {

/// The fold that tests each row.
struct Folds {
  std::vector<Index> of_row;
  Index count;
  /// Whether fold 0 has the latest rows, and each is trained only on earlier ones. The earliest
  /// rows then have the number `count`.
  bool is_forward = false;

  [[nodiscard]] Split split(Index fold) const {
    Split split;
    for (Index row = 0; row < std::ssize(of_row); ++row) {
      if (of_row[row] == fold) split.test.push_back(row);
      if (of_row[row] > fold || (of_row[row] < fold && !is_forward)) split.train.push_back(row);
    }
    return split;
  }

  /// Those that have rows on both sides.
  [[nodiscard]] std::vector<Split> splits() const {
    std::vector<Split> all;
    for (Index fold = 0; fold < count; ++fold) all.push_back(split(fold));
    std::erase_if(all, [](const Split& each) { return each.train.empty() || each.test.empty(); });
    return all;
  }
};

/// For each of so many `rows`, the first that equal entries in `a` or `b` tie it to. Either list
/// may be empty.
inline std::vector<Index> tied_rows(Index rows, std::span<const Index> a,
                                    std::span<const Index> b) {
  Components components(rows);
  for (const std::span<const Index> keys : {a, b}) {
    std::unordered_map<Index, Index> first_with;
    for (Index row = 0; row < std::ssize(keys); ++row)
      components.join(row, first_with.try_emplace(keys[row], row).first->second);
  }
  std::vector<Index> first(rows);
  for (Index row = 0; row < rows; ++row) first[row] = components.first_of(row);
  return first;
}

/// Makes folds out of units: rows that must stay together, or else single rows. It borrows its
/// arguments.
class FoldDealer {
 public:
  FoldDealer(const Relations& relations, const Labels& classes, Index count)
      : relations_(&relations),
        classes_(&classes),
        count_(count),
        unit_of_(tied_rows(classes.size(), relations.groups, relations.copies)),
        sizes_(classes.size(), 0),
        fold_of_unit_(classes.size(), 0) {
    for (const Index unit : unit_of_) ++sizes_[unit];
    if (!sizes_.empty() && 2 * std::ranges::max(sizes_) > classes.size()) {
      // Copies have tied most groups together. The groups matter more.
      unit_of_ = tied_rows(classes.size(), relations.groups, {});
      std::ranges::fill(sizes_, 0);
      for (const Index unit : unit_of_) ++sizes_[unit];
    }
  }

  /// Each unit in turn goes to the fold that has the fewest rows of its class.
  Folds at_random(std::uint64_t seed) {
    Random random(seed);
    const std::vector<Index> folds = first_indices(count_);
    std::vector<Index> totals(count_, 0);
    for (std::vector<Index>& units : units_by_class()) {
      random.sample_to_front(units, std::ssize(units));
      const std::vector<Index> earlier = totals;
      const auto load = [&](Index fold) {
        return std::pair(totals[fold] - earlier[fold], totals[fold]);
      };
      for (const Index unit : units) {
        fold_of_unit_[unit] = std::ranges::min(folds, {}, load);
        totals[fold_of_unit_[unit]] += sizes_[unit];
      }
    }
    return finished();
  }

  /// Contiguous parts of the file. If it is sorted by class, or a part would hold most of a class,
  /// those of each class's rows.
  Folds in_runs() {
    cut(all_units());
    const auto& codes = classes_->codes();
    std::map<std::pair<Index, Index>, Index> rows_in;  // By class and fold.
    std::vector<Index> totals(classes_->class_count(), 0);
    Index changes = 0;
    for (Index row = 0; row < classes_->size(); ++row) {
      ++rows_in[{codes[row], fold_of_unit_[unit_of_[row]]}];
      ++totals[codes[row]];
      changes += row > 0 && codes[row] != codes[row - 1] ? 1 : 0;
    }
    const auto is_most_of_a_class = [&](const auto& entry) {
      const Index total = totals[entry.first.first];
      return total >= 2 * count_ && 2 * entry.second > total;
    };
    if (changes < 2 * classes_->class_count() || std::ranges::any_of(rows_in, is_most_of_a_class)) {
      for (Index turn = 0; const std::vector<Index>& units : units_by_class()) cut(units, turn++);
    }
    return finished();
  }

  /// Each fold tests the latest 1 / count of the rows that the fold before was trained on. A unit
  /// goes by its mean time, and units of one time stay together.
  Folds forward() {
    std::vector<double> times(classes_->size(), 0);
    for (Index row = 0; row < classes_->size(); ++row)
      times[unit_of_[row]] += relations_->order[row] / static_cast<double>(sizes_[unit_of_[row]]);
    std::vector<Index> units = all_units();
    std::ranges::sort(units, {}, [&](Index unit) { return std::pair(-times[unit], unit); });
    Index fold = 0;
    Index tested = 0;
    Index left = classes_->size();
    for (std::size_t i = 0; i < units.size(); ++i) {
      const bool is_new_time = i > 0 && times[units[i]] < times[units[i - 1]];
      const bool is_earliest = times[units[i]] == times[units.back()];
      if (is_new_time && fold < count_ && (tested * count_ >= left || is_earliest)) {
        fold = is_earliest ? count_ : fold + 1;
        left -= std::exchange(tested, 0);
      }
      fold_of_unit_[units[i]] = fold;
      tested += sizes_[units[i]];
    }
    return finished(true);
  }

 private:
  /// Each is known by its first row.
  [[nodiscard]] std::vector<Index> all_units() const {
    std::vector<Index> units = first_indices(classes_->size());
    std::erase_if(units, [&](Index row) { return sizes_[row] == 0; });
    return units;
  }

  [[nodiscard]] std::vector<std::vector<Index>> units_by_class() const {
    std::vector<std::vector<Index>> units(classes_->class_count());
    for (const Index unit : all_units()) units[classes_->codes()[unit]].push_back(unit);
    return units;
  }

  /// Cuts rows into parts of about equal size. Each cut moves by up to a quarter of that size to
  /// the largest jump between rows, where a run is likeliest to end. Small classes rotate their
  /// folds by `turn`, so that they do not all miss the same folds.
  void cut(std::span<const Index> units, Index turn = 0) {
    const Index size = std::ssize(units);
    const auto jump = [&](Index unit) { return relations_->jumps[unit]; };
    for (Index fold = 0, first = 0; fold < count_; ++fold) {
      Index end = (fold + 1) * size / count_;
      if (const Index slack = size / count_ / 4; slack > 0 && end < size)
        end = std::ranges::max_element(units.subspan(end - slack, 2 * slack + 1), {}, jump) -
              units.begin();
      for (; first < end; ++first)
        fold_of_unit_[units[first]] = (fold + (size < count_ ? turn : 0)) % count_;
    }
  }

  [[nodiscard]] Folds finished(bool is_forward = false) const {
    Folds folds{unit_of_, count_, is_forward};
    for (Index& entry : folds.of_row) entry = fold_of_unit_[entry];
    return folds;
  }

  const Relations* relations_;
  const Labels* classes_;
  Index count_;
  std::vector<Index> unit_of_;  // By row.
  std::vector<Index> sizes_;    // By unit; 0 for a row that is not the first of one.
  std::vector<Index> fold_of_unit_;
};

/// `count` folds of rows with these `relations`, which share out the `classes` as far as they can.
inline Folds make_folds(const Relations& relations, const Labels& classes, Index count,
                        std::uint64_t seed) {
  FoldDealer dealer(relations, classes, count);
  if (relations.has_time()) return dealer.forward();
  return relations.jumps.empty() ? dealer.at_random(seed) : dealer.in_runs();
}

inline Labels one_class(Index rows) {
  Labels labels;
  for (Index row = 0; row < rows; ++row) labels.push_back(0);
  return labels;
}

/// The same for rows whose `units`, such as their classes, must stay whole too. Throws DataError if
/// the groups leave only one unit.
inline Folds make_folds_of_units(Relations relations, const std::vector<Index>& units, Index count,
                                 std::uint64_t seed) {
  const Index rows = std::ssize(units);
  const bool has_groups = !relations.groups.empty();
  relations.groups = tied_rows(rows, units, relations.groups);
  if (has_groups && std::ranges::count(relations.groups, 0) == rows)
    fail<DataError>("groups: they tie all classes or matches together, so none can be held out");
  if (!relations.has_time()) relations.order.clear();
  relations.jumps.clear();
  relations.copies.clear();
  return make_folds(relations, one_class(rows), count, seed);
}

}  // namespace detail
}  // namespace mensura
