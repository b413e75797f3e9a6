#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include <mensura/data/fit_matches.hpp>
#include <mensura/evaluate/hold_out_links.hpp>
#include <mensura/metric/chain.hpp>
#include <mensura/metric/two_sided.hpp>
#include <mensura/prepare/supervision.hpp>
#include <mensura/train/adapter_trainer.hpp>

namespace mensura {

/// A cosine metric for a network's embeddings. It starts as the identity, takes as many small steps
/// as help on held-out supervision, and stays the identity if none does.
struct Adapter {
  /// With labels: whether the metric is for new rows of the training classes, or for new classes.
  Goal goal = Goal::known_classes;
  /// From `Matches`: leave the documents as they are, so that an index of them stays valid.
  bool query_only = false;
  /// Keep so many principal axes of the adapted rows. Automatic: all columns.
  std::optional<Index> dimensions{};
  /// The rank of the change to the identity. Automatic: full up to 1,024 columns, else 256.
  std::optional<Index> rank{};
  /// The count of mined hard negatives for each query: near rows that are no match. Automatic: 1 if
  /// that helps, else 0.
  std::optional<Index> hard_negatives{};
  /// The count of training steps. Automatic: the count that does best in validation, up to 1,000.
  std::optional<Index> steps{};
  /// The rows in a batch. Without labels, it counts the queries.
  Index batch_size = 512;
  /// A factor on the step size.
  double learning_rate = 1;
  /// The temperature of InfoNCE, by which the cosines are divided. Automatic: 0.05, or less if all
  /// rows point much the same way.
  std::optional<double> temperature{};

  /// `Pairs` may all be similar. A step costs batch_size x inputs x (rank + batch_size), and the
  /// rows may stay on disk. Throws OptionError or DataError.
  template <RowData X, SupervisionOf<Labels, Pairs, Triplets> Supervision>
  [[nodiscard]] Fitted<Normalized<AnyMetric<typename X::Scalar>>> fit(
      const X& rows, const Supervision& supervision, const Control& control = {}) const;

  /// With `query_only` the model has a `TwoSided` part: embed queries with `embed_queries`.
  template <RowData Q, RowDataOf<typename Q::Scalar> D>
  [[nodiscard]] Fitted<Normalized<AnyMetric<typename Q::Scalar>>> fit(
      const Q& queries, const D& documents, const Matches& matches,
      const Control& control = {}) const;
};

namespace detail {

template <>
inline constexpr bool holds_rows_out<Adapter> = true;

/// The matches of `StackedRows` with so many `documents`.
struct StackedMatches {
  const Matches* matches;
  Index documents;
};

template <Real S>
void warn_of_zero_rows(const ShardedRows<S>& rows, const Control& control, Report& report) {
  const std::vector<Index> own =
      plain_cosine<S>(rows.cols()).zero_rows(Rows<S>(rows), {.threads = control.threads});
  warn(report, Warning::Kind::zero_rows,
       std::llround(rows.shard().sum(static_cast<double>(own.size()))),
       "rows of zeros, which have no cosine and rank last");
}

/// One run of `Adapter::fit`.
template <Real S>
class AdapterFit {
 public:
  AdapterFit(const Adapter& options, const ShardedRows<S>& rows, const Control& control)
      : options_(options),
        control_(control),
        rows_(held_or_streamed(AnyMetric<S>(plain_cosine<S>(rows.cols())), rows.as_dense(),
                               Workers(control)),
              rows.shard()),
        checked_(rows_, Scaling::none, Workers(control), report_) {
    drop_warning(report_, Warning::Kind::constant_columns);
    warn_of_zero_rows(rows, control, report_);
  }

  Fitted<Normalized<AnyMetric<S>>> run(const Labels& labels) {
    check_class_mates(labels, checked_, report_);
    // A batch that holds most classes has its hard negatives already.
    return learn(labels, 4 * (rows_.shard().team != nullptr ? labels.class_count()
                                                            : count_filled_classes(labels)) >
                             options_.batch_size);
  }

  template <class Item>
  Fitted<Normalized<AnyMetric<S>>> run(const Comparisons<Item>& given) {
    if constexpr (std::same_as<Item, Pair>) {
      check_comparisons(given, rows_.rows());
      if (!has_dissimilar(given))
        return learn(not_empty(links_of(given, first_equal_rows(rows_, 1))), true);
    }
    const std::vector<Item> usable = usable_comparisons(given, checked_, report_);
    return learn(Comparisons<Item>(usable), true);
  }

  Fitted<Normalized<AnyMetric<S>>> run(const StackedMatches& given) {
    check_matches(*given.matches, rows_.rows() - given.documents, given.documents);
    refuse_reversed(pairs_of(*given.matches, rows_.rows() - given.documents, given.documents),
                    checked_);
    // A query is no copy of a document.
    return learn(
        links_of(*given.matches, given.documents, first_equal_rows(rows_, 1, given.documents)),
        true);
  }

 private:
  /// A count of steps and of hard negatives, and how they did.
  struct Choice {
    Index hard_negatives = 0;
    Checkpoint checkpoint{};
    double gain_lower_bound = 0;  ///< Over step 0, less one standard error.
  };

  static Links not_empty(Links links) {
    if (links.items.empty()) fail<DataError>("pairs: each has weight 0, or joins identical rows");
    return links;
  }

  template <class Supervision>
  Fitted<Normalized<AnyMetric<S>>> learn(const Supervision& supervision,
                                         bool may_need_hard_negatives) {
    drop_warning(report_, Warning::Kind::embeddings);
    AnyMetric<S> map = Euclidean<S>(rows_.cols());
    rows_.shard().unless_stopped(
        report_,
        [&] {
          const AdapterTrainer<S> trainer(options_, checked_, rows_, control_, report_);
          Choice choice{options_.hard_negatives.value_or(0), {options_.steps.value_or(0)}};
          if (!options_.steps) choice = choose_steps(trainer, supervision, may_need_hard_negatives);
          const Index steps = choose(options_.steps, choice.checkpoint.step, "steps", report_);
          const Index hard =
              choose(options_.hard_negatives, choice.hard_negatives, "hard_negatives", report_);
          if (steps > 0) map = trainer.fit(rows_, supervision, {steps, hard}, control_, report_);
        },
        [] {});
    if (report_.steps == 0) warn_unchanged(report_);
    if (options_.query_only && report_.steps > 0)
      map = TwoSided<S>(map, Euclidean<S>(rows_.cols()));
    report_.rank = rows_.cols();
    return {Normalized(options_.dimensions ? narrowed(map) : map), std::move(report_)};
  }

  /// The processes of a team all choose on the same sample of their rows, and so choose alike.
  template <class Supervision>
  Choice choose_steps(const AdapterTrainer<S>& trainer, const Supervision& supervision,
                      bool may_need_hard_negatives) {
    if constexpr (std::same_as<Supervision, Labels>) {
      if (const Shard& shard = rows_.shard(); shard.team != nullptr) {
        Random random(control_.seed);
        std::vector<Index> sample =
            random.sample(shard.total, std::min(shard.total, (Index{1} << 24) / rows_.cols() + 1));
        std::sort(sample.begin(), sample.end());
        const Matrix<S> rows = rows_.gather_from_team(sample);
        const Choice own = choose_on_held_out(trainer, Rows<S>(rows),
                                              classes_from_team(supervision, sample, shard),
                                              may_need_hard_negatives);
        // Other processors round otherwise, and could tip the choice.
        std::array chosen{static_cast<double>(own.hard_negatives),
                          static_cast<double>(own.checkpoint.step)};
        shard.max_all(chosen);
        return {std::llround(chosen[0]), {std::llround(chosen[1])}};
      }
    }
    return choose_on_held_out(trainer, rows_, supervision, may_need_hard_negatives);
  }

  template <class Supervision>
  Choice choose_on_held_out(const AdapterTrainer<S>& trainer, const Rows<S>& rows,
                            const Supervision& supervision, bool may_need_hard_negatives) {
    const HoldOut<Supervision> held_out(
        rows, supervision, {.tested = 750, .goal = options_.goal, .most_tested = 1200}, control_);
    if (held_out.folds().empty()) {
      report_.warnings.push_back(
          {Warning::Kind::metric_unchanged, 1,
           "there is too little supervision to hold any out, so the metric is the plain cosine; "
           "set the steps option to train without validation"});
      return {};
    }
    std::vector<Index> counts{options_.hard_negatives.value_or(0)};
    if (!options_.hard_negatives && may_need_hard_negatives) counts.push_back(1);

    Choice best;
    double untrained = 0;
    for (const Index hard : counts) {
      const std::vector<Checkpoint> history = trainer.validate(rows, held_out, hard, control_);
      const VoteErrors& start = history.at(0).errors;
      untrained = start.mean();
      if (hard == counts[0]) best = {hard, history[0]};
      for (const Checkpoint& checkpoint : history) {
        const double gain = untrained - checkpoint.errors.mean();
        const double gain_lower_bound =
            gain > 0 ? gain - gain / standard_gain(start, checkpoint.errors) : 0;
        if (gain_lower_bound > best.gain_lower_bound) best = {hard, checkpoint, gain_lower_bound};
      }
    }
    const auto& [steps, errors] = best.checkpoint;
    report_.held_out = {held_out.measure(), std::ssize(errors.each), errors.mean(), untrained};
    report_.notes.push_back(held_out.description());
    report_.notes.push_back(
        steps > 0
            ? concat("did best in validation after ", steps,
                     " steps, and was then trained for as many on all rows")
            : "no step clearly helped on what was held out, so the metric is the plain cosine");
    if (std::same_as<Supervision, Labels> && options_.goal == Goal::known_classes) {
      report_.vote = errors.vote;
      // Training sees the points at another length.
      report_.vote->temperature = errors.vote.temperature.value_or(1) / trainer.radius();
    }
    return best;
  }

  /// `map`, and then the principal axes of its outputs at length 1, as one matrix.
  AnyMetric<S> narrowed(const AnyMetric<S>& map) {
    const Workers workers = Workers(control_).unstoppable();
    Random random(control_.seed);
    const Index count = std::min<Index>(rows_.shard().total, (Index{1} << 23) / rows_.cols() + 1);
    const Matrix<S> sample = rows_.gather_from_team(random.sample(rows_.shard().total, count));
    const Index wanted = options_.dimensions.value_or(1);
    const Matrix<S> axes = axes_of_directions(
        embed_rows(Normalized<AnyMetric<S>>(map), Rows<S>(sample), workers), wanted, control_);
    report_.rank = reduce_to(wanted, axes.rows(), "dimensions", report_);
    const Matrix<S> identity = Matrix<S>::Identity(rows_.cols(), rows_.cols());
    return Mahalanobis<S>(
        Scaler<S>(rows_.cols()),
        product(axes, embed_rows(map, Rows<S>(identity), workers).transpose(), workers));
  }

  const Adapter& options_;
  const Control& control_;
  Report report_;
  ShardedRows<S> rows_;  // At length 1.
  TrainingRows<S> checked_;
};

template <Real S, class Supervision>
Fitted<Normalized<AnyMetric<S>>> fit_adapter(const Adapter& options, const ShardedRows<S>& rows,
                                             const Supervision& supervision,
                                             const Control& control) {
  check_at_least(options.dimensions, 1, "Adapter::dimensions");
  check_at_least(options.rank, 1, "Adapter::rank");
  check_between(options.hard_negatives, 0, 16, "Adapter::hard_negatives");
  check_at_least(options.steps, 0, "Adapter::steps");
  check_at_least(options.batch_size, 4, "Adapter::batch_size");
  check_positive(options.learning_rate, "Adapter::learning_rate");
  check_between(options.temperature, 0.001, 10, "Adapter::temperature");
  if (options.query_only && !std::same_as<Supervision, StackedMatches>)
    fail<OptionError>("Adapter::query_only needs queries, documents and their matches");
  if (options.query_only && options.dimensions)
    fail<OptionError>(
        "Adapter::query_only leaves the documents as they are, so it cannot cut their dimensions");
  if (rows.cols() == 0) fail<DataError>("rows: they have no columns");
  if (rows.is_sparse()) check_width(rows, rows.cols());
  return AdapterFit<S>(options, rows, control).run(supervision);
}

}  // namespace detail

template <RowData X, SupervisionOf<Labels, Pairs, Triplets> Supervision>
Fitted<Normalized<AnyMetric<typename X::Scalar>>> Adapter::fit(const X& rows,
                                                               const Supervision& supervision,
                                                               const Control& control) const {
  const detail::KindOf<Supervision>& known = supervision;
  return detail::fit_adapter<typename X::Scalar>(*this, detail::Rows<typename X::Scalar>(rows),
                                                 known, control);
}

template <RowData Q, RowDataOf<typename Q::Scalar> D>
Fitted<Normalized<AnyMetric<typename Q::Scalar>>> Adapter::fit(const Q& queries, const D& documents,
                                                               const Matches& matches,
                                                               const Control& control) const {
  using Rows = detail::Rows<typename Q::Scalar>;
  const detail::StackedRows stacked(Rows(queries, "queries"), Rows(documents, "documents"));
  return detail::fit_adapter<typename Q::Scalar>(
      *this, stacked.as_rows(), detail::StackedMatches{&matches, documents.rows()}, control);
}

}  // namespace mensura
