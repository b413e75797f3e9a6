#pragma once

#include <vector>

#include <mensura/data/tags.hpp>
#include <mensura/data/targets.hpp>
#include <mensura/split/copies.hpp>
#include <mensura/split/folds.hpp>
#include <mensura/split/runs.hpp>

namespace mensura {
namespace detail {

// The classes that folds share out. A row with tags goes by its lowest.

inline const Labels& strata_of(const Labels& labels) { return labels; }
inline Labels strata_of(const Targets& targets) { return one_class(targets.size()); }

inline Labels strata_of(const Tags& tags) {
  Labels lowest;
  for (Index row = 0; row < tags.size(); ++row)
    lowest.push_back(tags[row].empty() ? -1
                                       : std::ranges::min(tags[row], {}, &Tags::Entry::tag).tag);
  return lowest;
}

/// What is known of `rows`, with the copies and the runs that they show. Runs are only sought with
/// `classes`, since without them a file in order of its classes would seem to have some.
template <Real S>
Relations complete_relations(const Rows<S>& rows, const Labels* classes,
                             const Matrix<double>* targets, const Workers& workers) {
  Relations relations = provenance_of(rows).relations;
  // In time, a row's earlier copies are as much at hand as they will be in use.
  if (std::exchange(relations.is_complete, true) || relations.has_time() || rows.rows() < 2 ||
      rows.cols() == 0)
    return relations;
  relations.copies = true_copies(rows, workers);
  if (classes == nullptr || !relations.groups.empty()) return relations;
  if (const RunFinder<S> finder(rows, *classes, targets); finder.has_runs()) {
    relations.jumps = finder.jumps(workers);
    for (Index row = 0; row < rows.rows(); ++row)
      relations.order.push_back(static_cast<double>(row) / static_cast<double>(rows.rows()));
  }
  return relations;
}

/// The same for any `supervision`, which must suit the rows.
template <Real S, class Supervision>
Relations find_relations(const Rows<S>& rows, const Supervision& supervision,
                         const Workers& workers) {
  if constexpr (OneOf<Supervision, Labels, Targets, Tags>) {
    const Labels& classes = strata_of(supervision);
    const Matrix<double>* targets = nullptr;
    if constexpr (std::same_as<Supervision, Targets>) targets = &supervision.values();
    return complete_relations(rows, &classes, targets, workers);
  } else {
    return complete_relations(rows, nullptr, nullptr, workers);
  }
}

inline void check_folds(Index folds, Index available, const char* things) {
  check_at_least(folds, 2, "folds");
  if (folds > available)
    fail<DataError>(folds, " folds need as many ", things, "; there are ", available);
}

}  // namespace detail

/// The folds that all of the library's hold-outs use. Rows that are related stay on one side, so
/// that the error on the test rows is that of new ones.
///
/// With `times`, each fold tests the latest rows and trains on earlier ones. Otherwise it keeps
/// together each group, and the copies of a row. Where consecutive rows are alike it cuts the rows
/// into contiguous runs; else it deals out each class at random.
struct Splitter {
  /// The count of folds.
  Index folds = 5;
  /// The group of each row, or none. A group stays on one side of every split.
  Labels groups{};
  std::vector<double> times{};  ///< The time of each row, or none. The latest rows are held out.

  /// There are fewer splits than `folds` if there are too few groups or times. Throws DataError if
  /// none can be made.
  template <RowData X, SupervisionOf<Labels, Targets, Tags> Supervision>
  [[nodiscard]] std::vector<Split> split(const X& rows, const Supervision& given,
                                         const Control& control = {}) const {
    using namespace detail;
    const KindOf<Supervision>& supervision = given;
    const Rows<typename X::Scalar> all(rows);
    check_folds(folds, all.rows(), "rows");
    check_one_per_row(supervision.size(), all.rows(), "the supervision");
    Relations known = provenance_of(all).relations;
    if (groups.size() > 0) {
      check_one_per_row(groups.size(), all.rows(), "groups");
      known.groups.assign(groups.codes().begin(), groups.codes().end());
    }
    if (!times.empty()) {
      check_one_per_row(std::ssize(times), all.rows(), "times");
      check_finite<double>(times, "times", 0);
      known.set_times(times);
    }
    known = find_relations(with_relations(all, known), supervision, Workers(control));
    std::vector<Split> splits =
        make_folds(known, strata_of(supervision), folds, control.seed).splits();
    if (splits.empty())
      fail<DataError>("all rows have one ", known.has_time() ? "time" : "group",
                      ", so none can be held out");
    return splits;
  }
};

}  // namespace mensura
