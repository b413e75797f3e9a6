#pragma once

#include <functional>
#include <utility>
#include <vector>

#include <mensura/data/implied_pairs.hpp>
#include <mensura/evaluate/hold_out_comparisons.hpp>
#include <mensura/prepare/shard.hpp>
#include <mensura/train/plan.hpp>

namespace mensura::detail {

struct Checkpoint {
  Index step = 0;
  VoteErrors errors{};
};

/// What the training loop needs to judge a map on held-out supervision.
template <Real S>
struct Validation {
  Points<S> points;  ///< Raw at first; the learner puts them in the coordinates that it trains in.
  std::function<VoteErrors(const Points<S>&)> errors;  ///< From their embeddings.
  const char* measure;
  std::vector<Checkpoint> history{};  ///< What the loop has found.
};

/// What is left to train on, once some supervision is held out for a `Validation`.
template <Real S, class Supervision>
struct ValidatedPart {
  Rows<S> rows;
  Supervision supervision;
  Validation<S> validation;
  std::string description;
};

/// Empty if there is too little to hold any out. The result borrows `control`.
template <Real S, class Supervision>
std::optional<ValidatedPart<S, Supervision>> hold_out_validation(const Rows<S>& rows,
                                                                 const Supervision& supervision,
                                                                 const Control& control) {
  if constexpr (OneOf<Supervision, Labels, Targets>)
    check_one_per_row(supervision.size(), rows.rows(),
                      std::same_as<Supervision, Labels> ? "labels" : "targets");
  const auto held_out = std::make_shared<const HoldOut<Supervision>>([&] {
    if constexpr (std::same_as<Supervision, Pairs>) {
      Report unused;
      return HoldOut<Pairs>(rows, with_negatives(supervision, rows.rows(), unused), {}, control);
    } else {
      return HoldOut<Supervision>(rows, supervision, {}, control);
    }
  }());
  if (held_out->folds().empty()) return std::nullopt;
  const auto& fold = held_out->folds().front();
  const auto errors = [held_out, &control](const Points<S>& embeddings) {
    if constexpr (OneOf<Supervision, Labels, Targets>) {
      return held_out->template vote_errors<S>({&embeddings, 1}, control);
    } else {
      return held_out->template errors<S>({&embeddings, 1}, control);
    }
  };
  const RefitRows<S> seen = refit_on<S>(rows, fold.train);
  return ValidatedPart<S, Supervision>{
      rows_at(seen.to_learn_from, fold.train),
      fold.supervision,
      {seen.to_embed().hold(fold.judged), errors, held_out->measure()},
      held_out->description()};
}

/// Keeps the parameters that do best on a `Validation`, and tells when to give up on better ones.
template <Real S>
class EarlyStopping {
 public:
  explicit EarlyStopping(const TrainingPlan& plan)
      : has_constant_rate_(plan.has_constant_rate),
        longest_gap_(has_constant_rate_ ? plan.steps : std::max<Index>(plan.steps / 16, 1)) {}

  /// The gaps grow, since a small table may be at its best after a few steps.
  [[nodiscard]] bool is_due(Index step) const { return step >= next_; }

  /// Whether training should go on, after this checkpoint of `parameters`.
  bool record(const Checkpoint& checkpoint, const Vector<S>& parameters) {
    const auto& [step, errors] = checkpoint;
    next_ = step + std::min(std::max<Index>(step / 2, has_constant_rate_ ? 3 : 1), longest_gap_);
    if (step == 0 || errors.mean() < best_errors_.mean()) {
      best_errors_ = errors;
      best_ = parameters;
      best_step_ = step;
    }
    if (has_constant_rate_) return step < 40 || step == best_step_;
    // Steps shrink towards the end, which often brings a late gain. So only a clear loss ends it.
    return step - best_step_ < 3 * longest_gap_ || standard_gain(errors, best_errors_) < 2;
  }

  [[nodiscard]] const Vector<S>& best() const { return best_; }
  [[nodiscard]] Index best_step() const { return best_step_; }
  [[nodiscard]] const VoteErrors& best_errors() const { return best_errors_; }

 private:
  bool has_constant_rate_;
  Index longest_gap_;
  Index next_ = 0;
  Index best_step_ = 0;
  Vector<S> best_;
  VoteErrors best_errors_;
};

}  // namespace mensura::detail
