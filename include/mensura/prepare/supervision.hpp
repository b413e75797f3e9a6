#pragma once

#include <array>
#include <vector>

#include <mensura/data/comparisons.hpp>
#include <mensura/data/implied_pairs.hpp>
#include <mensura/data/labels.hpp>
#include <mensura/data/targets.hpp>
#include <mensura/prepare/reversal.hpp>

// Checks that supervision suits its rows, and leaves something to learn.

namespace mensura::detail {

/// Learners that start afresh lose what a network has learned.
template <class Source>
void warn_of_embeddings(const Source& rows, Report& report) {
  if constexpr (requires { rows.look_like_embeddings(); }) {
    if (report.count(Warning::Kind::embeddings) > 0 || !rows.look_like_embeddings()) return;
    report.warnings.push_back({Warning::Kind::embeddings, 1,
                               "the columns share one unit, as a network's embeddings do; this "
                               "learner can make those worse, "
                               "above all on new classes, and auto or adapter is safer"});
  }
}

/// Throws DataError unless there is a label for each row, and there are two classes. Returns the
/// count of classes that have rows.
template <class Source>
Index check_classes(const Labels& labels, const Source& rows, Report& report) {
  check_one_per_row(labels.size(), rows.rows(), "labels");
  const std::vector<Index> own = class_sizes(labels);
  std::vector<double> sizes(own.begin(), own.end());
  rows.shard().sum_all(sizes);
  const Index classes = std::ssize(sizes) - std::ranges::count(sizes, 0);
  if (classes < 2)
    fail<DataError>("labels: all rows are of one class; learning needs at least two");
  warn(report, Warning::Kind::singleton_classes, std::ranges::count(sizes, 1),
       "classes of one row");
  for (Index c = 0; c < labels.class_count(); ++c) {
    const std::string& name = labels.classes()[c];
    const bool is_minus_one = label_value(name) == -1.0 && classes > 2;  // Not as in -1 and +1.
    if (!is_minus_one && !marks_missing_value(name)) continue;
    warn(report, Warning::Kind::doubtful_labels, std::llround(sizes[c]),
         concat("rows of the class \"", name,
                "\"; if that label stands for no class, leave them out, or for a table name it in "
                "the unlabelled option"));
  }
  warn_of_embeddings(rows, report);
  return classes;
}

/// Labels that are equal where those of these rows, numbered among all the team's, are.
inline Labels classes_from_team(const Labels& own, std::span<const Index> rows,
                                const Shard& shard) {
  std::vector<double> codes;
  for (const Index row : rows) {
    codes.push_back(
        row >= shard.first && row < shard.first + own.size() ? own.codes()[row - shard.first] : 0);
  }
  shard.sum_all(codes);
  return std::vector<Index>(codes.begin(), codes.end());
}

/// `check_classes` for a learner that compares rows with others of their class.
template <class Source>
void check_class_mates(const Labels& labels, const Source& rows, Report& report) {
  if (check_classes(labels, rows, report) == rows.shard().total) {
    fail<DataError>(
        "labels: every row is a class of its own; learning needs two rows of one class");
  }
}

/// Throws DataError unless there are targets for each row, and they differ. Returns their means.
template <class Source>
RowVector<double> check_targets(const Targets& targets, const Source& rows) {
  check_one_per_row(targets.size(), rows.rows(), "targets");
  const ShardedRows<double> values(Rows(targets.values(), "targets"), rows.shard());
  const ColumnStatistics statistics = column_statistics(values, 1);
  if (statistics.spread.isZero(0))
    fail<DataError>("targets: all are equal, so there is nothing to learn");
  return statistics.mean;
}

/// The comparisons that can be learned from, with their weights scaled to a mean of 1. One that
/// asks for identical rows to be apart is skipped and counted. Similar pairs alone get random
/// dissimilar ones. Throws DataError if the list is invalid or reversed, or too little is left.
template <Real S, class Item>
std::vector<Item> usable_comparisons(const Comparisons<Item>& given, const TrainingRows<S>& rows,
                                     Report& report) {
  warn_of_embeddings(rows, report);
  constexpr bool are_pairs = std::same_as<Item, Pair>;
  const auto is_impossible = [&](const Item& item) {
    if constexpr (are_pairs) {
      if (item.similar) return false;
    }
    const std::array named = rows_of(item);  // Of a quadruplet, the last two should be apart.
    return rows.are_equal(named[named.size() == 4 ? 2 : 0], named.back());
  };

  std::vector<Item> usable;
  Index skipped = 0;
  double mean_weight = 0;
  for (const Item& item : with_negatives(given, rows.rows(), report)) {
    if (is_impossible(item)) {
      ++skipped;
    } else if (item.weight > 0) {
      usable.push_back(item);
      mean_weight += (item.weight - mean_weight) / static_cast<double>(usable.size());
    }
  }
  warn(report, Warning::Kind::skipped_comparisons, skipped,
       "comparisons skipped because they ask for identical rows to be apart");
  if (usable.empty()) {
    fail<DataError>(name_of<Item>, "s: each has weight 0, or asks for identical rows to be apart");
  }
  if constexpr (are_pairs) {
    const Index similar = std::ranges::count(usable, true, &Pair::similar);
    if (similar == 0 || similar == std::ssize(usable)) {
      fail<DataError>("pairs: no usable pair is ", similar == 0 ? "similar" : "dissimilar",
                      "; learning needs both kinds");
    }
  }
  refuse_reversed(given, rows);
  for (Item& item : usable) item.weight /= mean_weight;
  return usable;
}

}  // namespace mensura::detail
