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
        !sources.rows.is_raw_table() || (sources.queries && !sources.queries->is_raw_table()))
      return false;
    if (learners.is("goal", "known-classes")) return false;
    const DataFrame all =
        fields_in(sources.rows, schema_of(sources.rows, sources, options, are_classes_new));
    if (!has_text_or_gaps(all) ||
        !holds_records(evenly_sampled(all, 2000), options.encoder.value_or(EncoderOptions{})))
      return false;
    const auto* const pairs = sources.supervision.get_if<Pairs>();
    return pairs == nullptr || are_classes_new || are_duplicates(all, *pairs);
  }

  RecordProblem(Sources& sources, const FitOptions& options, Learners learners,
                const Control& control)
      : sources_(&sources),
        options_(&options),
        control_(&control),
        is_double_(learners.precision() == Precision::float64),
        encoder_(options.encoder.value_or(EncoderOptions{})) {
    const bool is_supported = !sources.supervision.has_value() || sources.has<Labels>() ||
                              sources.has<Pairs>() || sources.has<Matches>();
    if (!is_supported || options.target || options.tune)
      fail<OptionError>("tokens learns from matches, pairs or labels, and has nothing to tune");
    const Source& rows = sources.rows;
    for (const Source* const side : {&rows, sources.queries ? &*sources.queries : &rows}) {
      if (!side->is_raw_table()) side->refuse("records need a table whose columns have names");
    }
    schema_ = schema_of(rows, sources, options, learners.goal() == Goal::new_classes);
    documents_ = fields_in(rows, schema_);
    if (sources.queries) {
      const Schema theirs = schema_of(*sources.queries, sources, options, false);
      queries_ = fields_in(*sources.queries, theirs);
      std::ranges::copy_if(theirs.columns, std::back_inserter(schema_.columns),
                           [&](const ColumnSchema& column) { return !rows.has(column.name); });
    }
    const std::optional<std::string> label = schema_.name(ColumnRole::label);
    if (!sources.supervision.has_value() && !sources.queries && label)
      sources.read_labels_from(*label);
    if (const auto* const labels = sources.supervision.get_if<Labels>())
      entities_ = without_classes(*labels, options.unlabelled);
  }

  [[nodiscard]] FittedModel fit() const {
    FittedModel fitted = as_model(fit_matcher());
    sources_->describe_reading(fitted.model.schema(), fitted.report);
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
      report.methods.push_back({learns ? "tokens" : "no labels", scores.mean()});
      if (folds > 1)
        report.methods.back().spread =
            std::sqrt((scores - scores.mean()).square().sum() / static_cast<double>(folds - 1));
    }
    sources_->describe_reading(schema_, report);
    return report;
  }

  static constexpr Index all_folds = 5;

 private:
  /// A column called `label` is one only if the classes are to be new, and nothing else tells them.
  static Schema schema_of(const Source& source, const Sources& sources, const FitOptions& options,
                          bool are_classes_new) {
    const DataFrame cells = source.with_columns(source.columns());
    std::optional<std::string> label = source.named().label;
    for (const std::string& name : source.open_columns()) {
      if (!label && are_classes_new && !sources.supervision.has_value() && !sources.queries &&
          is_word(name, "label"))
        label = name;
    }
    const SchemaOptions named = Sources::roles_in(source, options, label);
    Schema schema = named_roles(cells, named);
    const GapMarks marks(schema.missing);
    for (ColumnSchema& column : schema.columns) {
      const DataFrame::Column& own = cells.column(column.name);
      column.spelling.decimal = own.decimal;
      for (Index row = 0; row < own.size() && !column.spelling.has_gaps; ++row)
        column.spelling.has_gaps = marks.is_gap(own, row);
    }
    return schema;
  }

  static DataFrame fields_in(const Source& source, const Schema& schema) {
    DataFrame fields = source.cells.with_columns(schema.names(ColumnRole::input));
    fields.has_header = true;
    return fields;
  }

  [[nodiscard]] FittedMatcher fit_matcher() const {
    const auto* const matches = sources_->supervision.get_if<Matches>();
    const auto* const pairs = sources_->supervision.get_if<Pairs>();
    if (pairs != nullptr) check_answers(*pairs, documents_.rows(), DataFile(sources_->rows).ids());
    if (queries_)
      return Matcher::fit(*queries_, documents_, matches != nullptr ? *matches : Matches(),
                          encoder_, *control_);
    if (pairs != nullptr) return Matcher::fit(documents_, *pairs, encoder_, *control_);
    return Matcher::fit(documents_, entities_, encoder_, *control_);
  }

  [[nodiscard]] FittedModel as_model(const FittedMatcher& fitted) const {
    const Matcher& matcher = fitted.matcher;
    Schema schema = schema_;
    const Labels used(matcher.columns_among(documents_.names()));
    const Labels asked(matcher.columns_among(queries_.value_or(documents_).names()));
    for (ColumnSchema& column : schema.columns) {
      if (column.role != ColumnRole::input || used.find(column.name) || asked.find(column.name))
        continue;
      column.role = ColumnRole::left_out;
      column.reason = "it only names rows, or has nothing to be compared with";
    }
    Metadata metadata{.notes = {{"method", "tokens"}}, .matcher = matcher, .schema = schema};
    if (options_->partition) metadata.notes[Metadata::partition_note] = *options_->partition;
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
  Schema schema_;
  DataFrame documents_;
  std::optional<DataFrame> queries_;
  Labels entities_;
};

}  // namespace mensura::detail
