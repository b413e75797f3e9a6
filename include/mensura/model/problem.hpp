#pragma once

#include <mensura/data/selected_rows.hpp>
#include <mensura/model.hpp>
#include <mensura/model/input.hpp>
#include <mensura/model/settings.hpp>

namespace mensura::detail {

/// What `fit` and `compare` learn from, and the choices that they share: where the supervision
/// comes from, whether the rows are encoded, and in which precision. It borrows its arguments.
class Problem {
 public:
  Input input;
  std::optional<Input> queries;
  std::vector<Index> rows;  ///< Those of `input` that the supervision is about.
  Supervision supervision;

  /// Unless it `needs_labels`, all rows are taken, and no column is guessed to hold labels.
  Problem(const Data& data, const FitOptions& options, const Learners& learners, bool needs_labels)
      : input(data, options.target ? options.target : options.label, options.id, options.ignore),
        rows(first_indices(input.size())),
        supervision(options.supervision),
        options_(options),
        learners_(learners) {
    const bool is_given = supervision.has_value();
    if (options.target && (options.label || is_given || options.queries))
      fail<OptionError>("the target option excludes labels, queries and other supervision");
    if (options.queries ? is_given && !has<Matches>() : has<Matches>())
      fail<OptionError>("the queries option goes with Matches, and with no other supervision");
    if (options.queries) {
      const Metadata documents = input.metadata({});
      queries.emplace(*options.queries);
      if (!documents.columns.empty()) queries->match(documents, std::ssize(documents.columns));
      if (!is_given) supervision = Matches::one_to_one(queries->size(), input.size());
    } else if (options.target) {
      std::tie(rows, supervision) = input.targets();
    } else if (needs_labels && !is_given) {
      input.expect_labels();
      supervision = input.labels();
    }
    if (const auto* const labels = supervision.get_if<Labels>()) {
      check_one_per_row(labels->size(), input.size(), "labels");
      if (needs_labels) supervision = labels->select(rows = labels->rows_except({""}));
      if (rows.empty()) fail<DataError>(input.name(), ": no row has a label");
    }
  }

  template <class T>
  [[nodiscard]] bool has() const {
    return supervision.get_if<T>() != nullptr;
  }

  /// Whether the rows are of no use without an encoder, or the caller asked for one.
  [[nodiscard]] bool needs_encoder() const {
    return options_.encoder || (!input.is_array() && input.has_text_or_gaps()) ||
           (queries && !queries->is_array() && queries->has_text_or_gaps());
  }

  /// The methods that are made for tables also do better with one, and take NaN for a gap.
  [[nodiscard]] bool is_encoded_for(const Learner& learner) const {
    if (needs_encoder()) return true;
    if ((learner.name != "auto" && learner.name != "adaptive-rkml") || input.is_sparse())
      return false;
    if (input.is_array() && !queries && input.has_text_or_gaps()) return true;
    if (input.is_raw_table() && !queries && !learners_.has("scaling") &&
        !(learner.name == "auto" && looks_like_embeddings(input.rows<double>())))
      return true;
    return learners_.has_only_float() && input.needs_double();
  }

  /// Encoded columns share a unit, and so do counts and TF-IDF, which `Auto` finds out by itself.
  [[nodiscard]] Learner suited(const Learner& learner, bool is_encoded) const {
    const bool are_counts =
        input.is_sparse() && !learners_.has("scaling") && learner.name != "auto";
    return is_encoded || are_counts ? learner.for_shared_unit() : learner;
  }

  /// Encoded rows suit float.
  [[nodiscard]] bool is_in_double(bool is_encoded) const {
    const std::optional<Precision> given = learners_.precision();
    return given ? given == Precision::float64 : !is_encoded && input.needs_double();
  }

  [[nodiscard]] EncoderOptions encoder_options() const {
    return options_.encoder.value_or(EncoderOptions{});
  }

  /// The cells of `rows`, and below them any queries, whose categories count as much.
  [[nodiscard]] DataFrame table() const {
    DataFrame cells = input.frame().select(rows);
    if (queries) cells.append(queries->frame());
    return cells;
  }

  /// Learns the encoder of `table`, and adds its findings to `report`.
  TableEncoder fit_encoder(const DataFrame& table, ModelReport& report) const {
    const FittedEncoder fitted = visit_supervision(
        [&](const auto& given) { return detail::fit_encoder(table, given, encoder_options()); },
        supervision);
    add_encoding(fitted.report, report);
    report.columns = fitted.encoder.columns();
    if (learners_.is("scaling", "standardize"))
      report.warnings.push_back(
          {Warning::Kind::option_reduced, 1,
           "the scaling option standardize was not used: encoded columns share a unit"});
    return fitted.encoder;
  }

  /// The numbers of `rows`.
  template <Real S>
  [[nodiscard]] Rows<S> numbers() const {
    if (std::ssize(rows) == input.size()) return input.rows<S>();
    const auto some = std::make_shared<const SelectedRows<S>>(input.rows<S>(), rows);
    return Rows<S>(*some).keeping(some);
  }

  /// Puts what reading found before the report's other warnings.
  void describe(ModelReport& report) const {
    report.rows = std::ssize(rows);
    report.queries = queries ? queries->size() : 0;
    std::vector<Warning> found = input.warnings();
    if (queries) std::ranges::copy(queries->warnings(), std::back_inserter(found));
    report.warnings.insert(report.warnings.begin(), found.begin(), found.end());
  }

 private:
  const FitOptions& options_;
  const Learners& learners_;
};

}  // namespace mensura::detail
