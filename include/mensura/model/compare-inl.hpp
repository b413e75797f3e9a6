#pragma once

#include <mensura/model/problem.hpp>

namespace mensura {
namespace detail {

/// Row i is in fold i mod 5, unless the classes repeat in step with that.
inline std::vector<Split> folds_for(const Labels& labels, std::uint64_t seed) {
  for (const std::vector<Index>& members : labels.rows_by_class()) {
    const auto in_first_fold = [&](Index row) { return row % 5 == members.front() % 5; };
    if (members.size() >= 8 && std::ranges::all_of(members, in_first_fold))
      return stratified_folds(labels, 5, seed);
  }
  return interleaved_folds(labels.size());
}

/// One run of `Model::compare`. It borrows its arguments.
template <Real S>
struct Comparer {
  Problem& problem;
  Learners& learners;
  const CompareOptions& how;
  const Control& control;
  ModelReport report{};

  ModelReport run() {
    if (how.folds) check_between(*how.folds, 1, 5, "the folds option");
    const bool has_new_classes = learners.goal() == Goal::new_classes && problem.has<Labels>();
    if ((problem.queries || has_new_classes) && how.vote)
      fail<OptionError>("retrieval has no vote, so the vote option and k do not apply");
    if (problem.queries) {
      on_matches(*problem.supervision.get_if<Matches>());
    } else if (has_new_classes) {
      on_new_classes(*problem.supervision.get_if<Labels>());
    } else if (problem.has<Labels>()) {
      by_vote(*problem.supervision.get_if<Labels>(), "straight,cdml");
    } else if (problem.has<Targets>()) {
      by_vote(*problem.supervision.get_if<Targets>(), "mlkr,auto");
    } else {
      fail<OptionError>("compare takes labels, targets, or queries with their documents");
    }
    problem.describe(report);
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
      report.warnings.push_back(
          {Warning::Kind::unknown_name, 1, "none of the methods has " + learners.unused()});
    return all;
  }

  /// Keeps those of a fit's warnings that concern the data.
  void keep(const std::vector<Warning>& warnings, std::initializer_list<Warning::Kind> kinds) {
    for (const Warning& warning : warnings) {
      if (std::ranges::count(kinds, warning.kind) > 0 && report.count(warning.kind) == 0)
        report.warnings.push_back(warning);
    }
  }

  template <OneOf<Labels, Targets> T>
  void by_vote(const T& supervision, std::string_view usual) {
    const std::vector<Learner> all = candidates(usual, true);
    const auto is_encoded = [&](const Learner& each) { return problem.is_encoded_for(each); };
    // The encoder of all rows only finds copies, and what the user should know. No fold uses it.
    DataFrame table;
    std::optional<TableEncoder> encoder;
    if (std::ranges::any_of(all, is_encoded))
      encoder = problem.fit_encoder(table = problem.table(), report);
    const bool encodes_all =
        encoder && (problem.needs_encoder() || problem.input.has_text_or_gaps() ||
                    (learners.has_only_float() && problem.input.needs_double()));
    const Rows<S> rows =
        encodes_all ? Rows<S>::owning(encoder->encode<S>(table, control)) : problem.numbers<S>();

    std::vector<Split> splits;
    if constexpr (std::same_as<T, Labels>) {
      splits = keep_copies_together(folds_for(supervision, control.seed), rows, supervision);
      report.classes = supervision.class_count();
    } else {
      splits = keep_copies_together(interleaved_folds(rows.rows()), rows);
    }
    report.measure = std::same_as<T, Labels> ? "error" : "rmse";
    report.features = encodes_all ? table.cols() : rows.cols();
    // One fold of a larger table has test rows enough, and five would take long.
    splits.resize(report.folds =
                      how.folds.value_or(rows.rows() <= 2500 && report.features <= 100 ? 5 : 1));

    for (const Learner& each : all) {
      const CrossValidation found =
          encodes_all || is_encoded(each)
              ? cross_validate<S>(problem.suited(each, true), table, supervision, splits, how.vote,
                                  problem.encoder_options(), control)
              : cross_validate(problem.suited(each, false), rows, supervision, splits, how.vote,
                               control);
      report.methods.push_back(
          {each.name, found.error,
           found.fold_errors.size() > 1 ? std::optional(found.spread) : std::nullopt,
           found.fit_seconds});
      keep(found.warnings, {Warning::Kind::doubtful_labels, Warning::Kind::rounding_noise,
                            Warning::Kind::embeddings});
      if (each.name == "auto" && !how.vote)
        report.notes.emplace_back("auto uses the soft vote; a majority vote judges all alike");
    }
  }

  /// `validate(learner, splits)` judges one method.
  template <std::invocable<Learner, std::vector<Split>> Validate>
  void by_retrieval(std::vector<Split> splits, bool is_encoded, const Validate& validate) {
    splits.resize(report.folds = std::min(how.folds.value_or(5), std::ssize(splits)));
    report.notes.emplace_back(
        "the gain is over the cosine; low and high bound it with 95% confidence");
    for (const Learner& each :
         candidates(problem.input.is_sparse() ? "auto,cdml" : "adapter,cdml", false)) {
      const auto [scores, cosine, gain, seconds, warnings] =
          validate(problem.suited(each, is_encoded), splits);
      if (report.methods.empty())
        report.methods.push_back({"cosine", gain.baseline, {}, {}, cosine.precision_at_1});
      report.methods.push_back(
          {each.name, gain.learned, {}, seconds, scores.precision_at_1, gain.low, gain.high});
      keep(warnings, {Warning::Kind::zero_rows});
    }
  }

  void on_new_classes(const Labels& labels) {
    report.measure = "map_at_r";
    report.classes = labels.class_count();
    if (report.classes < 4)
      fail<DataError>("new classes need at least 4 to hold some out; there are ", report.classes);
    const bool is_encoded = problem.needs_encoder();
    by_retrieval(class_folds(labels, std::clamp<Index>(report.classes / 5, 2, 5), control.seed),
                 is_encoded, [&](const Learner& each, const std::vector<Split>& splits) {
                   return is_encoded
                              ? cross_validate_retrieval<S>(each, problem.table(), labels, splits,
                                                            problem.encoder_options(), control)
                              : cross_validate_retrieval(each, problem.numbers<S>(), labels, splits,
                                                         control);
                 });
  }

  void on_matches(const Matches& matches) {
    report.measure = "mean_reciprocal_rank";
    const bool is_encoded = problem.needs_encoder();
    if (is_encoded) {  // It sees no match, so all folds may share it.
      const TableEncoder encoder = problem.fit_encoder(problem.table(), report);
      for (Input* const side : {&problem.input, &*problem.queries})
        side->match(problem.input.metadata(encoder), encoder.output_dimension());
    }
    const Rows<S> queries = problem.queries->rows<S>();
    const Rows<S> documents = problem.input.rows<S>();
    by_retrieval(match_folds(matches, 5, control.seed), is_encoded,
                 [&](const Learner& each, const std::vector<Split>& splits) {
                   return cross_validate_retrieval(each, queries, documents, matches, splits,
                                                   control);
                 });
  }
};

}  // namespace detail

MENSURA_FUNC ModelReport Model::compare(const Data& data, const FitOptions& options,
                                        const CompareOptions& how, const Control& control) {
  detail::Learners learners(options.method);
  detail::Problem problem(data, options, learners, true);
  const bool is_raw = !problem.input.is_array() && problem.input.has_text_or_gaps();
  return problem.is_in_double(is_raw)
             ? detail::Comparer<double>{problem, learners, how, control}.run()
             : detail::Comparer<float>{problem, learners, how, control}.run();
}

}  // namespace mensura
