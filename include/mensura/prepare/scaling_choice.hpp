#pragma once

#include <algorithm>
#include <vector>

#include <mensura/evaluate/hold_out.hpp>
#include <mensura/prepare/training_rows.hpp>

// Standardising suits columns that each have their own unit. Pixels, spectra and word counts share
// one, and there it magnifies the columns that hardly vary.

namespace mensura::detail {

inline constexpr const char* uniform_scaling_note =
    "held-out rows did better with one scale for all columns, so they were not standardised";

/// The ascending rows of a sample that fits in a few megabytes.
inline std::vector<Index> rows_for_scaling(Index rows, Index cols) {
  const Index count = std::clamp<Index>((Index{1} << 20) / std::max<Index>(cols, 1), 500, 2500);
  std::vector<Index> sample = Random(0).sample(rows, std::min(rows, count));
  std::ranges::sort(sample);
  return sample;
}

/// Whether the columns could share a unit: they are many, and a tenth of them are about as wide as
/// the widest. In a table of mixed units one or two dwarf the others.
template <Real S>
bool may_share_a_unit(const Rows<S>& rows) {
  constexpr Index fewest_columns = 24;
  if (rows.is_sparse() || rows.cols() < fewest_columns || rows.rows() < 20) return false;
  const Matrix<S> sample = rows.gather(rows_for_scaling(rows.rows(), rows.cols()));
  const RowVector<double> spread = column_statistics<S>(Rows(sample), 1).spread;
  std::vector<double> sorted(spread.begin(), spread.end());
  std::erase(sorted, 0);
  std::ranges::sort(sorted, std::greater());
  return std::ssize(sorted) >= fewest_columns && 8 * sorted[sorted.size() / 10] > sorted[0];
}

/// Whether the neighbours of held-out rows clearly do better with one scale for all columns than
/// with standardised ones. Rows from an encoder have their scale already.
template <Real S, class Supervision>
bool favours_uniform_scaling(const Rows<S>& rows, const Supervision& supervision,
                             const Control& control) {
  if constexpr (OneOf<Supervision, Labels, Targets, Tags>) {
    if (supervision.size() != rows.rows() || !provenance_of(rows).widths.empty() ||
        !may_share_a_unit(rows))
      return false;
    const std::vector<Index> sample = rows_for_scaling(rows.rows(), rows.cols());
    const Rows<S> some = copy_of_rows(rows, sample);
    const Control quick{.seed = control.seed, .threads = control.threads};
    const HoldOut<Supervision> held_out(some, supervision.select(sample), {.tested = 1000}, quick);
    const auto errors_under = [&](Scaling scaling) {
      std::vector<Points<S>> points;
      for (const auto& fold : held_out.folds()) {
        Report unused;
        points.push_back(some.hold(fold.judged));
        TrainingRows<S>(rows_at(some, fold.train), scaling, Workers(quick), unused)
            .transform(points.back());
      }
      return held_out.template vote_errors<S>(points, quick);
    };
    constexpr double clear_gain = 2;  // In standard errors.
    return !held_out.folds().empty() && standard_gain(errors_under(Scaling::standardize),
                                                      errors_under(Scaling::uniform)) > clear_gain;
  }
  return false;
}

}  // namespace mensura::detail
