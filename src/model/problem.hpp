#pragma once

#include <mensura/model.hpp>

#include "roles.hpp"
#include "settings.hpp"
#include "sources.hpp"

namespace mensura::detail {

/// What `fit` and `compare` learn from, and the choices that they share: where the supervision
/// comes from, which rows are related, whether they are encoded, and in which precision. It borrows
/// its arguments.
class Problem : public Sources {
 public:
  /// Unless it `needs_labels`, all rows are taken, and no column is guessed to hold labels.
  Problem(Sources sources, const FitOptions& options, const Learners& learners, bool needs_labels)
      : Sources(std::move(sources)), options_(options), learners_(learners) {
    const bool is_given = supervision.has_value();
    if (is_given && !queries) input.stop_guessing_label();
    if (is_given || queries || !needs_labels) keep_last_text();
    if (queries) {
      if (!is_given)
        supervision =
            Matches::one_to_one(queries->size(), input.size(), queries->ids(), input.ids());
    } else if (options.target) {
      std::tie(some_rows_, supervision) = input.targets();
    } else if (auto tags = needs_labels && !is_given ? input.tags() : std::nullopt) {
      supervision = std::move(*tags);
    } else if (needs_labels && !is_given) {
      input.expect_labels();
      supervision = input.labels();
    }
    if (const auto* const given = supervision.get_if<Labels>()) {
      check_one_per_row(given->size(), input.size(), "labels");
      if (needs_labels && (given->find("") || !options.unlabelled.empty())) {
        const Labels labels = without_classes(*given, options.unlabelled);
        supervision = labels.select(some_rows_.emplace(labels.rows_except({""})));
      }
      if (size() == 0) fail<DataError>(input.name(), ": no row has a label");
    }
    if (const auto* const targets = supervision.get_if<Targets>())
      check_one_per_row(targets->size(), size(), "targets");
    if (const auto* const tags = supervision.get_if<Tags>())
      check_one_per_row(tags->size(), input.size(), "tags");
    found_ = RoleFinder(input, some_rows_, supervision, options).all();
    if (queries) take_queries(*queries);
  }

  /// The count of the rows that are learned from.
  [[nodiscard]] Index size() const { return some_rows_ ? std::ssize(*some_rows_) : input.size(); }

  /// Whether the rows are of no use without an encoder, or the caller asked for one.
  [[nodiscard]] bool needs_encoder() const {
    return options_.encoder || !found_.types.empty() ||
           (!input.is_array() && input.has_text_or_gaps()) ||
           (queries && !queries->is_array() && queries->has_text_or_gaps());
  }

  /// The methods that are made for tables also do better with one, and take NaN for a gap.
  [[nodiscard]] bool is_encoded_for(const Learner& learner) const {
    if (needs_encoder()) return true;
    if ((learner.name != "auto" && learner.name != "adaptive-rkml" &&
         learner.name != "column-weights") ||
        input.is_sparse())
      return false;
    if (input.is_array() && !queries && input.has_text_or_gaps()) return true;
    if (input.is_raw_table() && !queries && !learners_.has("scaling")) {
      // `Auto` decides by itself how to scale columns that may share a unit.
      const Rows<double> all = input.rows<double>();
      return learner.name != "auto" || !(looks_like_embeddings(all) || may_share_a_unit(all));
    }
    return false;
  }

  /// Encoded rows suit float.
  [[nodiscard]] bool is_in_double(bool is_encoded) const {
    const std::optional<Precision> given = learners_.precision();
    return given ? given == Precision::float64 : !is_encoded && input.needs_double();
  }

  [[nodiscard]] EncoderOptions encoder_options() const {
    EncoderOptions options = options_.encoder.value_or(EncoderOptions{});
    std::erase_if(options.types, [&](const auto& entry) {
      return input.has(entry.first) && std::ranges::count(input.inputs(), entry.first) == 0;
    });
    options.types.insert(found_.types.begin(), found_.types.end());
    return options;
  }

  /// The cells of the rows, and below them any queries, whose categories count as much.
  [[nodiscard]] DataFrame table() const {
    DataFrame cells = input.frame();
    if (some_rows_) cells = cells.select(*some_rows_);
    if (queries) cells.append(queries->frame());
    return cells;
  }

  /// Learns an encoder of `table` that suits all these `learners`, and adds its findings to
  /// `report`.
  TableEncoder fit_encoder(const DataFrame& table, std::span<const Learner> learners,
                           ModelReport& report) const {
    EncoderOptions options = encoder_options();
    if (!options.mean_targets)
      options.mean_targets =
          !learners.empty() && std::ranges::all_of(learners, &Learner::takes_mean_targets);
    const FittedEncoder fitted = visit_supervision(
        [&](const auto& given) { return detail::fit_encoder(table, given, options); }, supervision);
    for (const Warning& warning : fitted.report.warnings) {
      if (warning.kind == Warning::Kind::unknown_name) fail<OptionError>(warning.message);
    }
    add_encoding(fitted.report, report);
    report.columns = fitted.encoder.columns();
    if (learners_.is("scaling", "standardize"))
      report.warnings.push_back(
          {Warning::Kind::option_reduced, 1,
           "the scaling option standardize was not used: encoded columns share a unit"});
    return fitted.encoder;
  }

  /// Of the rows, or of the queries.
  [[nodiscard]] const Relations& relations() const { return found_.relations; }

  /// The numbers of the rows.
  template <Real S>
  [[nodiscard]] Rows<S> numbers() const {
    const Rows<S> all = input.rows<S>();
    return queries ? all
                   : with_relations(some_rows_ ? rows_at(all, *some_rows_) : all, relations());
  }

  /// The same from their `table`.
  template <Real S>
  [[nodiscard]] Rows<S> encoded(const TableEncoder& encoder, DataFrame table,
                                const Control& control) const {
    const auto cells = std::make_shared<const DataFrame>(std::move(table));
    return visit_supervision(
        [&](const auto& given) {
          return encoded_table<S>(encoder, cells, mean_supervision(given), relations(),
                                  encoder_options(), control);
        },
        supervision);
  }

  template <Real S>
  [[nodiscard]] Rows<S> query_rows() const {
    return with_relations(queries ? queries->rows<S>() : input.rows<S>(), relations());
  }

  /// What a model must remember.
  [[nodiscard]] Metadata metadata(const std::optional<TableEncoder>& encoder) const {
    Metadata metadata = input.metadata(encoder);
    if (options_.partition) metadata.notes[Metadata::partition_note] = *options_.partition;
    if (options_.target) metadata.notes[Metadata::target_note] = *options_.target;
    if (!relations().group_column.empty())
      metadata.notes[Metadata::group_note] = relations().group_column;
    if (!relations().time_column.empty())
      metadata.notes[Metadata::time_note] = relations().time_column;
    std::set<std::string> marks(options_.unlabelled.begin(), options_.unlabelled.end());
    marks.insert(input.roles().unlabelled.begin(), input.roles().unlabelled.end());
    for (const std::string& mark : marks) metadata.notes[Metadata::unlabelled_note] += mark + '\n';
    return metadata;
  }

  void describe(ModelReport& report) const {
    report.rows = size();
    report.warnings.insert(report.warnings.begin(), found_.report.warnings.begin(),
                           found_.report.warnings.end());
    describe_reading(report);
    report.notes.insert(report.notes.begin(), found_.report.notes.begin(),
                        found_.report.notes.end());
  }

 private:
  /// A last column of words was taken for labels, but prose is an input.
  void keep_last_text() {
    const std::optional<std::string> column = input.roles().label;
    if (!column || !input.is_raw_table() || !input.has(*column)) return;
    const DataFrame some =
        input.cells({*column}, first_indices(std::min<Index>(input.size(), 2000)));
    if (type_of(some, *column, cells_of(some, *column, {}),
                options_.encoder.value_or(EncoderOptions{})) == ColumnType::text)
      input.expect_no_labels();
  }

  /// The groups and the times are theirs, and their inputs are those of the documents.
  void take_queries(Input& asking) {
    found_.relations = RoleFinder(asking, {}, supervision, options_).named().relations;
    if (options_.groups && input.has(*options_.groups) && options_.groups != input.roles().id)
      input.set_roles({}, {}, {*options_.groups});
    if (!relations().groups.empty())
      supervision = supervision.get_if<Matches>()->with_groups(Labels(relations().groups));
    const Metadata documents = input.metadata({});
    if (!documents.columns.empty()) asking.match(documents, std::ssize(documents.columns));
  }

  const FitOptions& options_;
  const Learners& learners_;
  std::optional<std::vector<Index>> some_rows_;  // Those with a label or a target, unless all have.
  RoleFinder::Findings found_;
};

}  // namespace mensura::detail
