#pragma once

#include <mensura/evaluate/matching.hpp>
#include <mensura/model.hpp>

#include "../match/fields.hpp"
#include "settings.hpp"
#include "sources.hpp"

namespace mensura::detail {

/// `fit` and `compare` for records, which get a `Matcher`. It borrows its arguments.
class RecordProblem {
 public:
  /// Whether the method is "tokens", or is left to `Auto` for tables of text whose supervision says
  /// which rows are the same thing.
  static bool suits(const Sources& sources, const FitOptions& options, Learners learners) {
    const bool are_classes_new = learners.goal() == Goal::new_classes;
    if (learners.names("auto") == std::vector<std::string>{"tokens"}) {
      if (!learners.unused().empty())
        fail<OptionError>("the method does not have ", learners.unused());
      return true;
    }
    const bool says_which_are_one =
        sources.queries || sources.has<Pairs>() ||
        (are_classes_new && (sources.has<Labels>() || !sources.supervision.has_value()));
    if (!says_which_are_one || learners.names("auto") != std::vector<std::string>{"auto"} ||
        !learners.unused().empty() || options.tune || options.target ||
        !sources.input.is_raw_table() || (sources.queries && !sources.queries->is_raw_table()))
      return false;
    if (learners.is("goal", "known-classes")) return false;
    Input all = sources.input.file() != nullptr ? Input(sources.input.data()) : sources.input;
    all.expect_no_labels();
    if (!all.has_text_or_gaps() ||
        !holds_records(all.sample(2000), options.encoder.value_or(EncoderOptions{})))
      return false;
    const auto* const pairs = sources.supervision.get_if<Pairs>();
    return pairs == nullptr || are_classes_new || are_duplicates(all.frame(), *pairs);
  }

  RecordProblem(Sources& sources, const FitOptions& options, const Learners& learners,
                const Control& control)
      : sources_(&sources),
        options_(&options),
        control_(&control),
        is_double_(learners.precision() == Precision::float64),
        encoder_(options.encoder.value_or(EncoderOptions{})) {
    Input& input = sources.input;
    const bool is_supported = !sources.supervision.has_value() || sources.has<Labels>() ||
                              sources.has<Pairs>() || sources.has<Matches>();
    if (!is_supported || options.target || options.tune)
      fail<OptionError>("tokens learns from matches, pairs or labels, and has nothing to tune");
    for (Input* const side : {&input, sources.queries ? &*sources.queries : &input}) {
      if (side->is_array())
        fail<DataError>(side->name(), ": records need a table whose columns have names");
      side->expect_no_labels();
      std::vector<std::string> unused = options.ignore;
      if (options.groups) unused.push_back(*options.groups);
      std::erase_if(unused, [&](const std::string& name) {
        return !side->has(name) || name == side->roles().id;
      });
      side->set_roles({}, {}, unused);
    }
    if (options.label || (!input.roles().label && input.has("entity")))
      input.set_roles(options.label.value_or("entity"), {});
    if (!sources.supervision.has_value() && !sources.queries && input.roles().label)
      sources.supervision = input.labels();
    if (const auto* const labels = sources.supervision.get_if<Labels>())
      entities_ = without_classes(*labels, options.unlabelled);
    documents_ = input.frame();
    if (sources.queries) queries_ = sources.queries->frame();
  }

  [[nodiscard]] FittedModel fit() const {
    FittedModel fitted = as_model(fit_matcher());
    sources_->describe_reading(fitted.report);
    return fitted;
  }

  /// Cross-validates the F1 of the links, by queries; or the B-cubed F1 of the groups, by entities.
  [[nodiscard]] ModelReport compare(Index folds) const {
    check_between(folds, 1, all_folds, "the folds option");
    if (!sources_->has<Matches>() && entities_.size() == 0)
      fail<OptionError>(
          "records are compared on matches between two tables, or on a column of entities");
    ModelReport report;
    report.measure = "f1";
    report.rows = documents_.rows();
    report.folds = folds;
    report.notes.emplace_back(queries_ ? "F1 of the links of held-out queries"
                                       : "B-cubed F1 of the groups of held-out entities");
    for (const bool learns : {false, true}) {
      Eigen::ArrayXd scores(folds);
      for (Index fold = 0; fold < folds; ++fold)
        scores[fold] =
            (queries_ ? links_of(*queries_, fold, learns) : groups_of(fold, learns)).f1();
      report.methods.push_back({learns ? "tokens" : "tf-idf", scores.mean()});
      if (folds > 1)
        report.methods.back().spread =
            std::sqrt((scores - scores.mean()).square().sum() / static_cast<double>(folds - 1));
    }
    sources_->describe_reading(report);
    return report;
  }

  static constexpr Index all_folds = 5;

 private:
  [[nodiscard]] FittedMatcher fit_matcher() const {
    const auto* const matches = sources_->supervision.get_if<Matches>();
    if (queries_)
      return Matcher::fit(*queries_, documents_, matches != nullptr ? *matches : Matches(),
                          encoder_, *control_);
    if (const auto* const pairs = sources_->supervision.get_if<Pairs>())
      return Matcher::fit(documents_, *pairs, encoder_, *control_);
    return Matcher::fit(documents_, entities_, encoder_, *control_);
  }

  [[nodiscard]] FittedModel as_model(const FittedMatcher& fitted) const {
    const Matcher& matcher = fitted.matcher;
    Metadata metadata = sources_->input.metadata({});
    metadata.columns.clear();
    metadata.matcher = matcher;
    metadata.notes["method"] = "tokens";
    if (options_->partition) metadata.notes[Metadata::partition_note] = *options_->partition;
    // A record may have the columns that were left out.
    for (const DataFrame* const table : {&documents_, queries_ ? &*queries_ : &documents_}) {
      const Labels used(matcher.columns_among(table->names()));
      for (const std::string& name : table->names()) {
        if (!used.find(name)) metadata.notes[Metadata::ignored_note] += name + '\n';
      }
    }
    for (const auto* const marks : {&options_->unlabelled, &sources_->input.roles().unlabelled}) {
      for (const std::string& mark : *marks)
        metadata.notes[Metadata::unlabelled_note] += mark + '\n';
    }
    ModelReport report;
    static_cast<Report&>(report) = fitted.report;
    report.rows = documents_.rows();
    return {is_double_ ? Model(matcher.metric<double>(), metadata)
                       : Model(matcher.metric<float>(), metadata),
            std::move(report)};
  }

  /// Folds take so many `units` in turn, in a random order.
  [[nodiscard]] std::vector<Index> folds_of(Index units) const {
    if (units < all_folds)
      fail<DataError>(documents_.source(), ": has too few labels to hold any out");
    std::vector<Index> folds = Random(control_->seed).sample(units, units);
    for (Index& fold : folds) fold %= all_folds;
    return folds;
  }

  [[nodiscard]] MatchScores links_of(const DataFrame& asking, Index fold, bool learns) const {
    const Matches& all = *sources_->supervision.get_if<Matches>();
    Labels queries;
    for (const Match& match : all) queries.push_back(match.query);
    const std::vector<Index> folds = folds_of(queries.class_count());
    std::array<std::vector<Match>, 2> sides;
    for (Index i = 0; i < all.size(); ++i)
      sides[folds[queries.codes()[i]] == fold ? 1 : 0].push_back(all[i]);
    const Model model =
        as_model(Matcher::fit(asking, documents_, learns ? Matches(sides[0]) : Matches(), encoder_,
                              *control_))
            .model;
    std::vector<Match> found;
    for (const RecordLink& link : model.link(asking, {.documents = documents_}, *control_))
      found.push_back({link.query, link.row});
    return pairwise_scores(Matches(found), Matches(sides[1]));
  }

  [[nodiscard]] MatchScores groups_of(Index fold, bool learns) const {
    const std::vector<Index> labelled = entities_.rows_except({""});
    const Labels entities = entities_.select(labelled);
    const std::vector<Index> folds = folds_of(entities.class_count());
    std::array<std::vector<Index>, 2> sides;
    for (Index i = 0; i < entities.size(); ++i)
      sides[folds[entities.codes()[i]] == fold ? 1 : 0].push_back(labelled[i]);
    const Model model =
        as_model(Matcher::fit(documents_.select(sides[0]),
                              learns ? entities_.select(sides[0]) : Labels(), encoder_, *control_))
            .model;
    // Among all rows, since a fifth of them would have fewer that look alike.
    const std::vector<Membership> found = model.duplicates(documents_, {}, *control_);
    Labels groups;
    for (const Index row : sides[1]) groups.push_back(found[row].group);
    return b_cubed_scores(groups, entities_.select(sides[1]));
  }

  Sources* sources_;
  const FitOptions* options_;
  const Control* control_;
  bool is_double_;
  EncoderOptions encoder_;
  DataFrame documents_;
  std::optional<DataFrame> queries_;
  Labels entities_;
};

}  // namespace mensura::detail
