#include "../table/coder_bundle.hpp"
#include "problem.hpp"
#include "record_problem.hpp"

namespace mensura {
namespace detail {

/// In a larger table of unrelated rows one fold gives a steady enough error, in a fifth of the
/// time.
inline constexpr Index most_rows_for_all_folds = 2500;
inline constexpr Index most_columns_for_all_folds = 100;

/// The standard deviation of the error in a new period, beyond the chance of which rows it has.
/// Periods can differ so much that their mean error is far too little to promise.
inline double drift_of(const CrossValidation& found, std::span<const Split> splits,
                       bool are_labels) {
  const auto periods = static_cast<double>(found.fold_errors.size());
  const double of_one_row = are_labels ? found.error * (1 - found.error) : square(found.error) / 2;
  double by_chance = 0;
  for (const Split& split : splits.first(found.fold_errors.size()))
    by_chance += of_one_row / static_cast<double>(split.test.size()) / periods;
  return std::sqrt(std::max(square(found.spread) - by_chance, 0.0) * (1 + 1 / periods));
}

/// One run of `Model::compare`. It borrows its arguments.
template <Real S>
struct Comparer {
  const Problem& problem;
  Learners& learners;
  const CompareOptions& how;
  const Control& control;
  ModelReport report{};
  std::optional<TableEncoder> encoder{};  ///< The latest.

  /// `leaks` gets the columns that alone give the answer away, unless no others are left.
  ModelReport run(std::vector<std::string>& leaks) {
    if (how.folds) check_between(*how.folds, 1, 5, "the folds option");
    const bool has_new_classes = learners.goal() == Goal::new_classes && problem.has<Labels>();
    if ((problem.queries || has_new_classes) && how.vote)
      fail<OptionError>("retrieval has no vote, so the vote option and k do not apply");
    if (problem.queries) {
      on_matches(*problem.supervision.get_if<Matches>());
    } else if (has_new_classes) {
      on_new_classes(*problem.supervision.get_if<Labels>());
    } else if (problem.has<Labels>()) {
      by_vote(*problem.supervision.get_if<Labels>(), "straight,cdml,auto");
    } else if (problem.has<Targets>()) {
      by_vote(*problem.supervision.get_if<Targets>(), "mlkr,auto");
    } else {
      fail<OptionError>("compare takes labels, targets, or queries with their documents");
    }
    problem.describe(report);
    leaks.clear();
    bool has_others = false;
    for (const ColumnCoder& coder :
         encoder ? encoder->coders().columns : std::vector<ColumnCoder>()) {
      if (coder.gives_answer_away) leaks.push_back(coder.name);
      has_others = has_others || (!coder.gives_answer_away && coder.width() > 0);
    }
    if (!has_others) leaks.clear();
    return std::move(report);
  }

  /// Those that are named, or else the `usual` ones.
  std::vector<Learner> candidates(std::string_view usual, bool has_baseline) {
    std::vector<std::string> names = learners.names(usual);
    if (has_baseline) {
      std::erase(names, "euclidean");
      names.insert(names.begin(), "euclidean");
    }
    std::vector<Learner> all;
    for (const std::string& name : names) all.push_back(learners.make(name));
    if (!learners.unused().empty())
      fail<OptionError>("none of the methods has ", learners.unused());
    return all;
  }

  /// Keeps those of a fit's warnings that concern the data.
  void keep(const std::vector<Warning>& warnings, std::initializer_list<Warning::Kind> kinds) {
    for (const Warning& warning : warnings) {
      if (std::ranges::count(kinds, warning.kind) > 0 && report.count(warning.kind) == 0)
        report.warnings.push_back(warning);
    }
  }

  /// Each fold learns the encoder's scales and categories anew.
  Rows<S> encoded_table(std::span<const Learner> suited, ModelReport& findings) {
    DataFrame table = problem.table();
    encoder = problem.fit_encoder(table, suited, findings);
    return problem.encoded<S>(*encoder, std::move(table));
  }

  /// The folds in which the test rows are of known groups. None unless a column names groups.
  template <OneOf<Labels, Targets> T>
  std::vector<Split> among_known_groups(const Rows<S>& rows, const T& supervision) {
    if (std::ranges::none_of(problem.schema().columns, &ColumnSchema::names_groups)) return {};
    Relations relations =
        relations_in(problem.table(), problem.schema(), first_indices(rows.rows()));
    relations.groups.clear();
    relations.is_complete = true;
    std::vector<Split> splits =
        Splitter{}.split(with_relations(rows, relations), supervision, control);
    splits.resize(std::min(report.folds, std::ssize(splits)));
    return splits;
  }

  template <OneOf<Labels, Targets> T>
  void by_vote(const T& supervision, std::string_view usual) {
    const std::vector<Learner> all = candidates(usual, true);
    const auto is_encoded = [&](const Learner& each) { return problem.is_encoded_for(each); };
    const bool encodes_all = problem.needs_encoder() ||
                             (std::ranges::any_of(all, is_encoded) && problem.has_text_or_gaps());
    std::optional<Rows<S>> encoded;
    if (std::ranges::any_of(all, is_encoded)) encoded = encoded_table({}, report);
    const std::optional<TableEncoder> plain_encoder = encoder;
    const Rows<S> plain = encodes_all ? *encoded : problem.numbers<S>();
    const Relations relations = find_relations(plain, supervision, Workers(control));
    std::vector<Split> splits =
        Splitter{}.split(with_relations(plain, relations), supervision, control);
    std::erase_if(splits,
                  [&](const Split& split) { return !can_teach(supervision.select(split.train)); });
    if (splits.empty())
      fail<DataError>("every fold would leave only one class or value to learn from; ",
                      relations.description());

    if constexpr (std::same_as<T, Labels>) report.classes = supervision.class_count();
    report.measure = std::same_as<T, Labels> ? "error" : "rmse";
    report.features = encodes_all ? std::ssize(report.columns) : plain.cols();
    report.notes.push_back(relations.description());
    if (relations.has_time())
      report.notes.emplace_back(
          "periods differ, so the score is that of a bad one: their mean plus one standard "
          "deviation");
    // One fold of a larger table has test rows enough, and five would take long. But groups and
    // periods differ far more than rows do.
    const bool are_related = !relations.groups.empty() || !relations.order.empty();
    const bool is_small =
        plain.rows() <= most_rows_for_all_folds && report.features <= most_columns_for_all_folds;
    report.folds =
        std::min(how.folds.value_or(are_related || is_small ? 5 : 1), std::ssize(splits));
    splits.resize(report.folds);
    const std::vector<Split> known_splits = among_known_groups(plain, supervision);

    for (const Learner& each : all) {
      const bool takes_encoded = encodes_all || is_encoded(each);
      Rows<S> rows = takes_encoded ? *encoded : plain;
      encoder = plain_encoder;
      if (ModelReport repeated; takes_encoded && each.takes_mean_targets())
        rows = encoded_table({&each, 1}, repeated);
      const Learner learner = each.suited(takes_encoded ? encoder : std::nullopt);
      const auto validate = [&](const std::vector<Split>& folds) {
        return cross_validate(learner, with_relations(rows, relations), supervision, folds,
                              how.vote, control);
      };
      const CrossValidation found = validate(splits);
      const double drift =
          relations.has_time() ? drift_of(found, splits, std::same_as<T, Labels>) : 0;
      report.methods.push_back(
          {each.name,
           std::same_as<T, Labels> ? std::min(found.error + drift, 1.0) : found.error + drift,
           found.fold_errors.size() > 1 ? std::optional(found.spread) : std::nullopt,
           found.fit_seconds, relations.has_time() ? std::optional(found.error) : std::nullopt});
      if (!known_splits.empty()) report.methods.back().known = validate(known_splits).error;
      keep(found.warnings, {Warning::Kind::doubtful_labels, Warning::Kind::rounding_noise,
                            Warning::Kind::embeddings});
      if (each.name == "auto" && !how.vote)
        report.notes.emplace_back("auto uses the soft vote; a majority vote judges all alike");
    }
  }

  /// `validate(learner, splits)` judges one method.
  template <std::invocable<Learner, std::vector<Split>> Validate>
  void by_retrieval(std::vector<Split> splits, const Validate& validate) {
    splits.resize(report.folds = std::min(how.folds.value_or(5), std::ssize(splits)));
    report.notes.emplace_back(
        "the gain is over the cosine; low and high bound it with 95% confidence");
    for (const Learner& each :
         candidates(problem.is_sparse() ? "auto,cdml" : "adapter,cdml", false)) {
      const auto [scores, cosine, gain, seconds, warnings] = validate(each.suited(encoder), splits);
      if (report.methods.empty())
        report.methods.push_back({"cosine", gain.baseline, {}, {}, {}, cosine.precision_at_1});
      report.methods.push_back(
          {each.name, gain.learned, {}, seconds, {}, scores.precision_at_1, gain.low, gain.high});
      keep(warnings, {Warning::Kind::zero_rows});
    }
  }

  void on_new_classes(const Labels& labels) {
    report.measure = "map_at_r";
    report.classes = labels.class_count();
    if (report.classes < 4)
      fail<DataError>("new classes need at least 4 to hold some out; there are ", report.classes);
    const Rows<S> rows = problem.needs_encoder() ? encoded_table({}, report) : problem.numbers<S>();
    by_retrieval(folds_of_classes(problem.relations(), labels, control.seed).splits(),
                 [&](const Learner& each, const std::vector<Split>& splits) {
                   return cross_validate_retrieval(each, rows, labels, splits, control);
                 });
  }

  void on_matches(const Matches& matches) {
    report.measure = "mean_reciprocal_rank";
    // It sees no match, so all folds may share it.
    if (problem.needs_encoder()) encoder = problem.fit_encoder(problem.table(), {}, report);
    const Rows<S> queries = problem.query_rows<S>(encoder);
    const Rows<S> documents = problem.numbers<S>(encoder);
    by_retrieval(match_folds(matches, 5, control.seed, problem.relations()),
                 [&](const Learner& each, const std::vector<Split>& splits) {
                   return cross_validate_retrieval(each, queries, documents, matches, splits,
                                                   control);
                 });
  }
};

}  // namespace detail

ModelReport Model::compare(const Data& data, const FitOptions& options, const CompareOptions& how,
                           const Control& control) {
  detail::Learners learners(options.method);
  detail::Sources sources(data, options, control);
  if (detail::RecordProblem::suits(sources, options, learners))
    return detail::RecordProblem(sources, options, learners, control)
        .compare(how.folds.value_or(detail::RecordProblem::all_folds));
  const auto run = [&](std::vector<std::string>& leaks) {
    const detail::Problem problem(sources, options, learners, detail::LabelNeed::certain);
    return problem.is_in_double(!problem.rows.has_array() && problem.has_text_or_gaps())
               ? detail::Comparer<double>{problem, learners, how, control}.run(leaks)
               : detail::Comparer<float>{problem, learners, how, control}.run(leaks);
  };
  std::vector<std::string> leaks;
  ModelReport report = run(leaks);
  if (leaks.empty()) return report;

  // The scores say nothing if new rows will lack such a column.
  std::string suffix;
  for (const std::string& name : leaks) suffix += (suffix.empty() ? " without " : ", ") + name;
  if (sources.rows.has_array()) sources.rows = sources.rows.as_table();
  sources.rows = std::move(sources.rows).with_roles({.ignore = leaks});
  for (const MethodScore& each : run(leaks).methods)
    report.methods.emplace_back(each).method += suffix;
  return report;
}

}  // namespace mensura
