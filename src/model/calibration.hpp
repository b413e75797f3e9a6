#pragma once

#include <mensura/core/bundle.hpp>
#include <mensura/search/vote_error.hpp>

namespace mensura::detail {

/// Split conformal prediction, normalised by the neighbours' spread (Papadopoulos, Vovk and
/// Gammerman, JAIR 2011). A row that the metric has not seen scores |target - vote| / (spread +
/// floor). A new row like the n that were scored stays within the ceil((n + 1) c)-th smallest of
/// their scores with a probability of at least c.
struct Calibration {
  Vote vote;  ///< The one that was scored. The intervals keep it if the model gets another.
  /// For each target. Neighbours that happen to agree do not make a prediction certain.
  RowVector<double> floors;
  Matrix<double> scores;    ///< Targets x rows, ascending.
  bool has_partitions;      ///< Whether a row saw only its own.
  RowVector<double> means;  ///< Of the fit's targets, to know them again.
  /// The lowest and the highest that vote as they are, as two rows. They bound only a target that
  /// had wild values.
  Matrix<double> limits;
  bool knows_rows = true;  ///< Whether the known rows began as those of the fit.
  Index rows = 0;          ///< The count of those.

  /// There must be some `votes`, which are on rows of `targets`.
  static Calibration of(const HeldOutVotes& votes, const Vote& vote, const Targets& targets,
                        bool has_partitions);

  /// For known rows that begin with these `targets`.
  [[nodiscard]] Calibration for_rows(const Targets& targets) const;

  /// Whether its scores are enough for so many known rows. Among fewer, the voters are further off.
  [[nodiscard]] bool holds_for(Index known) const { return knows_rows && 4 * known >= 3 * rows; }

  /// Throws DataError unless the arrays are valid.
  static Calibration from_bundle(const Bundle& bundle);
  [[nodiscard]] Bundle to_bundle() const;

  /// The place of the score that gives this coverage. Throws OptionError unless that is between 0
  /// and 1, and DataError if too few rows were scored.
  [[nodiscard]] Index rank_for(double coverage) const;

  [[nodiscard]] double half_width(Index target, Index rank, double spread) const {
    return scores(target, rank) * (spread + floors[target]);
  }
};

}  // namespace mensura::detail
