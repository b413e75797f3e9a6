#pragma once

#include <mensura/learn/auto_parts.hpp>
#include <mensura/learn/network.hpp>

namespace mensura::detail {

/// The two parts that `Auto` gives a large table, and the vote that they allow. The network is
/// first trained on one fold, whose validation rows choose its epochs, and then on all rows.
template <Real S, OneOf<Labels, Tags, Targets> Supervision>
class LargeTableParts {
 public:
  using Fold = typename HoldOut<Supervision>::Fold;

  /// `all` are the rows of the last training. It borrows the fold.
  LargeTableParts(const Supervision& supervision, const Fold& fold, std::vector<Index> all,
                  Index inputs, Index most_outputs)
      : fold_(fold),
        all_(std::move(all)),
        of_fold_(supervision.select(fold.judged)),
        of_all_(supervision.select(all_)),
        room_(most_outputs - std::max(of_fold_.values.cols(), of_all_.values.cols()) -
              network_.axes),
        votes_widely_(!std::same_as<Supervision, Tags> &&
                      room_ >= std::min(inputs, most_outputs / 4 + 1)) {}

  /// The kind of vote that judges the trial.
  [[nodiscard]] Vote vote() const {
    Vote vote = Vote::soft();
    if (votes_widely_)
      vote.wide = {.predictions = static_cast<Index>(of_fold_.values.cols()),
                   .adjustment = std::same_as<Supervision, Targets> ? 1. : 0};
    return vote;
  }

  /// Of the last network. The fold may lack a rare class.
  [[nodiscard]] Index predictions() const { return of_all_.values.cols(); }

  /// A wide vote needs the predictions as they are, so it is these that are narrowed.
  [[nodiscard]] AnyMetric<S> weighted_columns(const Rows<S>& train, const Control& control) const {
    const AnyMetric<S> columns =
        PartFitter(train, fold_.supervision, {}, control).fit(Part::weighted_columns);
    return votes_widely_ ? narrowed(columns, room_, train, control) : columns;
  }

  /// From the fold's judged rows.
  AnyMetric<S> trial_network(const Matrix<S>& judged, const Control& control) {
    Report trial;
    AnyMetric<S> metric = train_network(network_, judged, fold_.voters, of_fold_, control, trial);
    network_.epochs = std::llround(trial.chosen["epochs"]);
    return metric;
  }

  [[nodiscard]] AnyMetric<S> last_network(const Rows<S>& rows, const Control& control) const {
    Report unused;
    return train_network(network_, rows.gather(all_), std::ssize(all_), of_all_, control, unused);
  }

 private:
  const Fold& fold_;
  std::vector<Index> all_;
  Network network_;
  NetworkOutcomes<S> of_fold_;
  NetworkOutcomes<S> of_all_;
  Index room_;  // The outputs that the network leaves for the columns.
  bool votes_widely_;
};

}  // namespace mensura::detail
