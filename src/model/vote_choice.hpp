#pragma once

#include "state.hpp"

namespace mensura::detail {

/// Gives a partition's classifier the model's vote and threshold.
template <Real S>
void apply_vote(Partition<S>& partition, const ModelState& state, const Control& control) {
  if (state.is_vote_settled && state.has_labels)
    partition.rows.set_vote(state.usual_vote(), control);
  partition.rows.set_threshold(state.threshold);
}

/// Fills in what the vote leaves automatic, on the partition with the most voters, once there are
/// any. That is then kept.
template <Real S>
void settle_vote(KnownRows<S>& known, ModelState& state, const Control& control) {
  if (state.is_vote_settled || state.size == 0 ||
      !(state.has_labels || state.has_tags || state.no_targets))
    return;
  const std::vector all = known.partitions.all();
  Partition<S> largest = *std::ranges::max(
      all, {}, [](const auto& each) { return std::pair(each->labelled(), each->size()); });
  if (largest.labelled() > 0) {
    largest.rows.set_vote(state.usual_vote(), control, largest.relations());
    state.vote = largest.rows.vote();
  } else if (state.no_targets) {
    state.vote =
        KnnRegressor(largest.index(), Targets(largest.targets_matrix(), state.no_targets->origin()),
                     state.usual_vote(), control, largest.relations())
            .vote();
  } else if (state.has_tags) {
    state.vote = Vote::majority(state.vote.value_or(Vote{}).k.value_or(usual_tag_voters));
  } else {
    return;
  }
  state.is_vote_settled = true;
  known.change_each([&](Partition<S>& partition) { apply_vote(partition, state, control); });
}

}  // namespace mensura::detail
