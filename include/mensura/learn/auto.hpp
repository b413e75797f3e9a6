#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <mensura/data/fit_matches.hpp>
#include <mensura/learn/auto_large.hpp>
#include <mensura/learn/blend_weights.hpp>
#include <mensura/prepare/text_weights.hpp>

namespace mensura {

/// The learner for someone who does not want to choose. It fits several metrics: column weights and
/// a `Network` for a large table, adaptive kernels and curves for a small one, an `Adapter` for
/// embeddings, and ridge regressions for sparse rows. It joins them with the weights that do best
/// on validation rows. If the result is not clearly better there than the untrained metric, it
/// mixes the two. The report says what it chose, and has the vote that suits the metric.
struct Auto {
  /// From 0.1 to 100. More effort takes more validation rows and kernel landmarks, and a longer
  /// fit. For a large table it only bounds the training rows, at 100,000 times itself.
  double effort = 1;
  /// How the columns are scaled before learning. Automatic: a table gets a robust scale for each
  /// column, which bounds outliers. Embeddings are left as they are, sparse rows get TF-IDF
  /// weights, and pixels or spectra get one scale for all columns if that does better on validation
  /// rows.
  std::optional<Scaling> scaling{};
  /// With labels: whether the metric is for new rows of the training classes, or for new classes.
  Goal goal = Goal::known_classes;
  /// The greatest output dimension. Automatic: 96, or 256 for over 1,000 classes; there is no limit
  /// for embeddings and sparse rows.
  std::optional<Index> dimensions{};

  /// For `EncoderOptions::mean_targets`. Those of known classes say little of new ones.
  [[nodiscard]] bool takes_mean_targets() const { return goal == Goal::known_classes; }

  /// It chooses on a few thousand rows, and then fits all. If it is stopped, it returns the best
  /// model that it has finished. Throws OptionError or DataError.
  template <RowData X, SupervisionOf<Labels, Tags, Targets, Pairs, Triplets> Supervision>
  [[nodiscard]] Fitted<AnyMetric<typename X::Scalar>> fit(const X& rows,
                                                          const Supervision& supervision,
                                                          const Control& control = {}) const;

  /// Queries and documents are taken for embeddings, and get an `Adapter`. If they are sparse, or
  /// `scaling` is set, they are learned from as pairs.
  template <RowData Q, RowDataOf<typename Q::Scalar> D>
  [[nodiscard]] Fitted<AnyMetric<typename Q::Scalar>> fit(const Q& queries, const D& documents,
                                                          const Matches& matches,
                                                          const Control& control = {}) const {
    detail::check_between(effort, 0.1, 100, "Auto::effort");
    const detail::StackedRows<typename Q::Scalar> both(detail::Rows(queries, "queries"),
                                                       detail::Rows(documents, "documents"));
    if (scaling || both.sparse() != nullptr)
      return fit(both.as_rows(), detail::pairs_of(matches, queries.rows(), documents.rows()),
                 control);
    auto [metric, report] =
        Adapter{.dimensions = dimensions}.fit(queries, documents, matches, control);
    if (!report.vote) report.vote = Vote{};
    report.notes.insert(report.notes.begin(), "tried: no learning, adapter");
    return {std::move(metric), std::move(report)};
  }
};

namespace detail {

template <>
inline constexpr bool holds_rows_out<Auto> = true;

/// One run of `Auto::fit`.
template <Real S, class Supervision>
class AutoFit {
 public:
  AutoFit(const Auto& options, const Rows<S>& rows, const Supervision& supervision,
          const Control& control)
      : options_(options),
        supervision_(supervision),
        control_(control),
        rows_(rows),
        front_(checked_front()),
        scaled_(held_or_streamed(front_, rows, Workers(control))) {}

  Fitted<AnyMetric<S>> run() {
    // Until they are judged, embeddings are best left alone.
    blend_.weights = are_embeddings() ? only(Part::no_learning) : planned();
    Shard{}.unless_stopped(
        report_, [&] { choose_and_fit(); },
        [&] {
          report_.notes.emplace_back(
              parts_.empty() ? "stopped before anything was learned"
                             : "stopped early: the parts were fitted without the held-out rows");
        });
    AnyMetric<S> metric = narrowed(finish(), most_outputs(), rows_, control_);
    if (!report_.vote) report_.vote = Vote{};
    report_.rank = std::min(report_.rank, metric.output_dimension());
    return {std::move(metric), std::move(report_)};
  }

 private:
  static constexpr bool has_votes = OneOf<Supervision, Labels, Tags, Targets>;
  /// Each at the weight that gives it spread 1.
  using Parts = std::vector<typename Joined<S>::Part>;
  using Fold = typename HoldOut<Supervision>::Fold;

  /// From so many rows on, one fold is enough to judge by, and a network does better than kernels.
  static constexpr Index large_table = 6000;
  static constexpr Index fewest_exceptions = 100;
  /// Wider rows would take too much memory that way.
  static constexpr Index widest_table = 256;
  /// More training rows would cost time in proportion, and improve the parts little.
  static constexpr Index most_fitted_rows = 100'000;
  /// Each output costs every later search time and memory. Very many classes need more of them.
  static constexpr Index usual_outputs = 96;
  static constexpr Index many_classes = 1000;
  static constexpr Index outputs_for_many_classes = 256;

  [[nodiscard]] Index most_outputs() const {
    if (options_.dimensions || are_embeddings() || rows_.is_sparse())
      return options_.dimensions.value_or(std::numeric_limits<Index>::max());
    if constexpr (std::same_as<Supervision, Labels>) {
      if (supervision_.class_count() > many_classes) return outputs_for_many_classes;
    }
    return usual_outputs;
  }

  [[nodiscard]] Index most_training_rows() const {
    const Index usual = is_large() ? most_fitted_rows : large_table;
    return std::llround(usual * std::max(options_.effort, 0.25));
  }

  AnyMetric<S> checked_front() {
    check_between(options_.effort, 0.1, 100, "Auto::effort");
    check_at_least(options_.dimensions, 1, "Auto::dimensions");
    const TrainingRows<S> scaled(
        rows_, options_.scaling.value_or(rows_.is_sparse() ? Scaling::none : Scaling::standardize),
        Workers(control_), report_);
    report_.rank =
        std::min(rows_.cols() - report_.count(Warning::Kind::constant_columns), rows_.rows() - 1);
    if constexpr (has_votes) {
      check_supervision(supervision_, scaled, report_);
    } else {
      usable_ = Supervision(usable_comparisons(supervision_, scaled, report_));
    }
    drop_warning(report_, Warning::Kind::embeddings);
    kind_ = kind_of(scaled);
    if (are_embeddings())
      report_.notes.emplace_back(
          "the rows look like embeddings, so the untrained metric is their cosine");
    if (!options_.scaling && (are_embeddings() || rows_.is_sparse())) {
      warn_of_zero_rows<S>(rows_, control_, report_);
    } else if (!options_.scaling && favours_uniform_scaling(rows_, supervision_, control_)) {
      report_.notes.emplace_back(uniform_scaling_note);
      options_.scaling = Scaling::uniform;
    }
    return front_for(rows_, report_);
  }

  [[nodiscard]] RowKind kind_of(const TrainingRows<S>& scaled) const {
    if (rows_.is_sparse()) return RowKind::sparse;
    if (!options_.scaling && scaled.look_like_embeddings() &&
        !(predicts() && does_better_as_table(rows_, supervision_, control_)))
      return RowKind::embeddings;
    return predicts() && rows_.rows() >= large_table && rows_.cols() <= widest_table &&
                   has_examples()
               ? RowKind::large_table
               : RowKind::small_table;
  }

  /// However many the rows, a network learns nothing from a few dozen exceptions to one class.
  [[nodiscard]] bool has_examples() const {
    if constexpr (std::same_as<Supervision, Labels>)
      return supervision_.size() - std::ranges::max(class_sizes(supervision_)) >= fewest_exceptions;
    return true;
  }

  [[nodiscard]] bool predicts() const { return has_votes && goal_ == Goal::known_classes; }
  [[nodiscard]] bool are_embeddings() const { return kind_ == RowKind::embeddings; }
  [[nodiscard]] bool is_large() const { return kind_ == RowKind::large_table; }

  /// The first step of the model, as learned from these rows.
  AnyMetric<S> front_for(const Rows<S>& rows, Report& report) const {
    if (are_embeddings()) return Euclidean<S>(rows.cols());  // Each part decides if lengths matter.
    if (rows.is_sparse() && !options_.scaling)
      return Normalized<AnyMetric<S>>(Euclidean(text_weights(*rows.sparse(), report)));
    Report repeated;
    const TrainingRows<S> scaled(rows, options_.scaling.value_or(Scaling::standardize),
                                 Workers(control_), repeated);
    return scaling_step(scaled, rows, !options_.scaling, control_.seed);
  }

  [[nodiscard]] std::vector<double> planned() const {
    std::vector<double> weights;
    for (const PartPlan& plan : plans_) weights.push_back(plan.weight);
    return as_shares(weights);
  }

  /// Among the plans, the parts and their weights.
  [[nodiscard]] Index place_of(Part part) const {
    return std::ranges::find(plans_, part, &PartPlan::part) - plans_.begin();
  }

  [[nodiscard]] std::vector<double> only(Part part) const {
    std::vector<double> weights(plans_.size(), 0);
    weights[place_of(part)] = 1;
    return weights;
  }

  [[nodiscard]] AnyMetric<S> no_learning() const {
    return are_embeddings() ? AnyMetric<S>(plain_cosine<S>(scaled_.cols()))
                            : Euclidean<S>(scaled_.cols());
  }

  /// It chooses its steps once, on all rows, and each fold then takes as many.
  void fit_adapter_first() {
    if constexpr (OneOf<Supervision, Labels, Pairs, Triplets>) {
      if (!are_embeddings()) return;
      const auto [metric, report] =
          fit_adapter<S>({.goal = goal_}, scaled_, supervision_, watched("adapting"));
      if (report.stop_reason == StopReason::stopped) throw Stopped();
      adapted_ = metric;
      adapter_ = {.hard_negatives = std::llround(report.chosen.at("hard_negatives")),
                  .steps = report.steps};
    }
  }

  void choose_and_fit() {
    const Relations relations = find_relations(rows_, supervision_, Workers(control_));
    rows_ = with_relations(rows_, relations);
    scaled_ = with_relations(scaled_, relations);
    const HoldOut<Supervision> held_out(
        rows_, usable_ ? *usable_ : supervision_,
        {.tested = is_large() ? 1 : std::llround(500 * options_.effort),
         .most_training_rows = most_training_rows(),
         .goal = goal_,
         .most_voters = most_training_rows()},
        quiet());
    stages_ = std::ssize(held_out.folds()) + (are_embeddings() ? 3 : 2);
    if constexpr (has_votes) {
      if (is_large() && !held_out.folds().empty()) return fit_large(held_out);
    }
    if (is_large()) {  // A network cannot do without validation rows.
      plans_ = plan_parts<Supervision>(kind_ = RowKind::small_table, goal_);
      blend_.weights = planned();
    }
    fit_adapter_first();
    for (const auto& fold : held_out.folds()) try_parts(fold);
    if (embeddings_.empty()) {
      report_.notes.push_back(concat(
          "there is too little to hold any out, so the learned metric was not validated, and gets ",
          are_embeddings() ? "no weight" : "half the weight"));
      blend_.weights[0] = 1;
      blend_.weights = as_shares(blend_.weights);
    } else {
      weigh_parts(held_out);
    }
    embeddings_.clear();
    samples_.clear();
    stage_ = stages_ - 1;
    if (blend_.weights[0] < 1) parts_ = fit_parts(scaled_, supervision_, false);
  }

  /// Learns all anew from one fold, an encoder and the scaling too, and embeds what judges it.
  void try_parts(const Fold& fold) {
    const Workers workers(quiet());
    const RefitRows<S> seen = refit_on(rows_, fold.train);
    const Rows<S> train = rows_at(seen.to_learn_from, fold.train);
    Report repeated;
    const AnyMetric<S> front = front_for(train, repeated);
    const Rows<S> scaled = held_or_streamed(front, train, workers);
    parts_ = fit_parts(scaled, fold.supervision, true);
    const Points<S> judged = embed_points(front, rows_at(seen.to_embed(), fold.judged), workers);
    keep_fold(Rows(judged), scaled);
  }

  [[nodiscard]] std::vector<Points<S>> embedded_by_parts(const Rows<S>& rows) const {
    std::vector<Points<S>> all;
    for (const auto& part : parts_)
      all.push_back(embed_points(Joined<S>({part}), rows, Workers(quiet())));
    return all;
  }

  /// Its embeddings, and if its model may have to be narrowed, those of some training rows.
  void keep_fold(const Rows<S>& judged, const Rows<S>& train) {
    embeddings_.push_back(embedded_by_parts(judged));
    Index outputs = 0;
    for (const auto& part : parts_) outputs += part.metric.output_dimension();
    samples_.push_back(outputs > most_outputs()
                           ? embedded_by_parts(typical_rows<S>(train, control_.seed))
                           : std::vector<Points<S>>());
  }

  /// On a small table, more landmarks and longer training bring nothing that validation can see.
  [[nodiscard]] PartBudget budget(bool is_trial) const {
    const auto more = [&](double n) { return std::llround(n * std::sqrt(options_.effort)); };
    if (predicts() && kind_ == RowKind::small_table && rows_.rows() < large_table)
      return {more(is_trial ? 600 : 1000), more(120)};
    return {more(is_trial ? 1000 : 2000), {}, adapter_};
  }

  /// A trial fits every part. The final fit skips those without weight, and puts the untrained
  /// metric in their place. Throws Stopped rather than return parts that are half trained.
  Parts fit_parts(const Rows<S>& rows, const Supervision& supervision, bool is_trial) {
    PartFitter<S, Supervision> fitter(rows, supervision, budget(is_trial),
                                      watched(is_trial ? "trying the parts" : "fitting all rows"),
                                      is_trial ? std::nullopt : adapted_);
    const Rows<S> sample = typical_rows<S>(rows, control_.seed);
    Parts parts;
    for (std::size_t p = 0; p < plans_.size(); ++p) {
      const bool is_needed = p > 0 && (is_trial || blend_.weights[p] > 0);
      parts.push_back(
          at_unit_spread(is_needed ? fitter.fit(plans_[p].part) : no_learning(), sample, quiet()));
    }
    return parts;
  }

  [[nodiscard]] BlendJudge judge_by(const HoldOut<Supervision>& held_out) const {
    return [&](const std::vector<double>& weights) {
      std::vector<Points<S>> joined;
      for (const std::vector<Points<S>>& of_fold : embeddings_)
        joined.push_back(joined_points(of_fold, weights));
      if constexpr (has_votes) {
        // The untrained metric has no predictions.
        if (polled_.wide && weights[0] == 0)
          return held_out.template vote_errors<S>(joined, quiet(), 0, polled_);
      }
      return held_out.template errors<S>(joined, quiet());
    };
  }

  /// The errors of the blend once it is narrowed, as the model will be.
  [[nodiscard]] VoteErrors narrowed_errors(const HoldOut<Supervision>& held_out) const {
    std::vector<Points<S>> all;
    bool is_narrowed = false;
    for (std::size_t f = 0; f < embeddings_.size(); ++f) {
      Points<S>& points = all.emplace_back(joined_points(embeddings_[f], blend_.weights));
      if (points.cols() <= most_outputs()) continue;
      const Points<S> sample = joined_points(samples_[f], blend_.weights);
      const AnyMetric<S> axes =
          narrowed<S>(Euclidean<S>(sample.cols()), most_outputs(), Rows(sample), control_);
      points = embed_points(axes, Rows(points), Workers(quiet()));
      is_narrowed = true;
    }
    return is_narrowed ? held_out.template errors<S>(all, quiet()) : blend_.errors;
  }

  void fit_large(const HoldOut<Supervision>& held_out) {
    const Fold& fold = held_out.folds()[0];
    const Workers workers(quiet());
    const RefitRows<S> seen = refit_on(rows_, fold.train);
    const Rows<S> train =
        held_or_streamed(front_, rows_at(seen.to_learn_from, fold.train), workers);
    const Rows<S> sample = typical_rows<S>(train, control_.seed);
    const auto set = [&](Part part, const AnyMetric<S>& metric) {
      parts_[place_of(part)] = at_unit_spread(metric, sample, quiet());
    };
    Random random(control_.seed);
    LargeTableParts<S, Supervision> large(
        supervision_, fold, thinned(first_indices(rows_.rows()), most_training_rows(), random),
        rows_.cols(), most_outputs());

    const Control control = watched("fitting the parts");
    const auto columns = at_unit_spread(large.weighted_columns(train, control), sample, quiet());
    parts_.assign(plans_.size(), columns);
    blend_.weights = only(Part::weighted_columns);  // In case it is stopped.
    set(Part::no_learning, no_learning());
    // The columns' weights were learned for a temperature of 1, so they start as they are.
    if (columns.weight > 0) plans_[place_of(Part::weighted_columns)].weight = 1 / columns.weight;

    const auto judged_of = [&](const Rows<S>& all) {
      return embed_points(front_, rows_at(all, fold.judged), workers).dense;
    };
    Matrix<S> judged = judged_of(seen.to_learn_from);
    set(Part::network, large.trial_network(judged, control));
    if (seen.as_known) judged = judged_of(*seen.as_known);
    keep_fold(Rows(judged), train);
    polled_ = large.vote();
    weigh_parts(held_out);

    if (blend_.weights[place_of(Part::network)] == 0) return;
    set(Part::network, large.last_network(scaled_, watched("fitting all rows")));
    if (report_.vote && report_.vote->wide) report_.vote->wide->predictions = large.predictions();
  }

  /// Tunes their weights, and takes the result as far as it beats no learning.
  void weigh_parts(const HoldOut<Supervision>& held_out) {
    begin_stage("weighing the parts");
    const BlendJudge judge = judge_by(held_out);
    // In a large table, a part with little of the variance may yet decide among the neighbours.
    const Blend tuned = tune_weights(planned(), is_large() ? 0 : least_share, judge);
    const VoteErrors untrained = judge(only(Part::no_learning));
    // Comparisons are easily overfitted, so they must prove more. A large table's one weight is
    // not, and a mix would cost it the wide vote: it stays as it is unless it is clearly worse.
    const double shortfall = (has_votes ? 1 : 2) - standard_gain(untrained, tuned.errors);
    const bool stays = shortfall <= (is_large() ? 1 + fall_back_range : 0);
    blend_ = stays ? tuned : fall_back(tuned, shortfall, judge);
    blend_.errors = narrowed_errors(held_out);
    if (OneOf<Supervision, Labels, Targets> && predicts()) report_.vote = blend_.errors.vote;
    report_validation(held_out, untrained, shortfall <= 0, stays);
  }

  void report_validation(const HoldOut<Supervision>& held_out, const VoteErrors& untrained,
                         bool has_helped, bool stays) {
    report_.held_out_votes = blend_.errors.votes;
    report_.held_out = {held_out.measure(), std::ssize(untrained.each), blend_.errors.mean(),
                        untrained.mean()};
    std::string tried;
    for (const PartPlan& plan : plans_) tried += concat(tried.empty() ? "" : ", ", plan.name);
    report_.notes.push_back(held_out.description());
    report_.notes.push_back("tried: " + tried);
    if (!has_helped)
      report_.notes.emplace_back("learning did not clearly help on the validation rows");
    if (!stays)
      report_.notes.back() +=
          concat(", so the model falls back ", blend_.weights[0] < 1 ? "towards" : "to",
                 " the untrained metric");
    if constexpr (has_votes) held_out.note_if_guessing(blend_.errors, report_);
  }

  AnyMetric<S> finish() {
    Parts kept;
    std::string chosen;
    for (std::size_t p = 0; p < parts_.size(); ++p) {
      if (blend_.weights[p] == 0) continue;
      kept.push_back({parts_[p].metric, parts_[p].weight * blend_.weights[p]});
      chosen += concat(chosen.empty() ? "" : ", ", plans_[p].name);
      // In a large table the shares say nothing of what decides among the neighbours.
      if (!is_large()) chosen += concat(' ', std::llround(100 * blend_.weights[p]), '%');
    }
    if (kept.empty() || blend_.weights[0] == 1) warn_unchanged(report_);
    if (kept.empty()) return are_embeddings() ? no_learning() : front_;
    report_.notes.push_back(
        concat("chose", is_large() ? "" : ", as shares of the squared distance", ": ", chosen));
    if (report_.vote)
      report_.notes.push_back(concat("its neighbours do best with the soft vote",
                                     report_.vote->wide ? ", near and wide" : ""));
    if (report_.stop_reason != StopReason::stopped)
      notify(control_, {"fitting all rows", 100 * stages_, 100 * stages_});
    const AnyMetric<S> joined = Joined<S>(std::move(kept));
    return are_embeddings() ? joined : AnyMetric<S>(Chain(front_, joined));
  }

  void begin_stage(const char* name) { notify(control_, {name, 100 * stage_++, 100 * stages_}); }

  /// Begins a stage. Its count of calls is not known beforehand, so progress only approaches its
  /// end.
  Control watched(const char* stage) {
    begin_stage(stage);
    calls_ = 0;
    Control inner = quiet();
    inner.progress = [this, stage](const Progress&) {
      ++calls_;
      notify(control_, {stage, 100 * (stage_ - 1) + 100 * calls_ / (calls_ + 300), 100 * stages_});
    };
    return inner;
  }

  [[nodiscard]] Control quiet() const {
    return {.seed = control_.seed, .threads = control_.threads, .stop = control_.stop};
  }

  Auto options_;
  Goal goal_ = std::same_as<Supervision, Labels> ? options_.goal : Goal::known_classes;
  const Supervision& supervision_;
  const Control& control_;
  Report report_;
  std::optional<Supervision> usable_;  // Of comparisons.
  RowKind kind_ = RowKind::small_table;
  Rows<S> rows_;
  AnyMetric<S> front_;
  Rows<S> scaled_;
  std::vector<PartPlan> plans_ = plan_parts<Supervision>(kind_, goal_);
  Adapter adapter_;
  std::optional<AnyMetric<S>> adapted_;  // To all rows.
  Vote polled_ = Vote::soft();           // The kind of vote that judges.
  Blend blend_;
  Parts parts_;                                     // The latest that were finished.
  std::vector<std::vector<Points<S>>> embeddings_;  // By fold and part.
  std::vector<std::vector<Points<S>>> samples_;     // The same of some training rows, or none.
  Index stage_ = 0;
  Index stages_ = 1;
  Index calls_ = 0;
};

template <Real S, class Supervision>
Fitted<AnyMetric<S>> fit_auto(const Auto& options, const Rows<S>& rows,
                              const Supervision& supervision, const Control& control) {
  return fit_in_own_units(supervision, [&](const Supervision& known) {
    return AutoFit<S, Supervision>(options, rows, known, control).run();
  });
}

}  // namespace detail

template <RowData X, SupervisionOf<Labels, Tags, Targets, Pairs, Triplets> Supervision>
Fitted<AnyMetric<typename X::Scalar>> Auto::fit(const X& rows, const Supervision& supervision,
                                                const Control& control) const {
  const detail::KindOf<Supervision>& known = supervision;
  return detail::fit_auto(*this, detail::Rows<typename X::Scalar>(rows), known, control);
}

}  // namespace mensura
