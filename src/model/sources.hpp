#pragma once

#include <mensura/model/options.hpp>
#include <mensura/model/results.hpp>
#include <mensura/read/supervision_files.hpp>

#include "../read/input.hpp"
#include "../table/decimal_marks.hpp"
#include "../table/infer_schema.hpp"

namespace mensura::detail {

/// What `fit` and `compare` are given, with each file opened once.
struct Sources {
  Source rows;
  std::optional<Source> queries;
  Supervision supervision;
  std::vector<Warning> warnings;  ///< Of the supervision.

  Control control;  ///< Of reading and encoding.

  /// Throws OptionError for options that exclude each other.
  Sources(const Data& data, const FitOptions& options, const Control& given)
      : rows(data.source({.label = options.target ? options.target : options.label,
                          .ignore = options.ignore,
                          .id = options.id,
                          .unlabelled = options.unlabelled},
                         given)),
        supervision(options.supervision),
        control{.threads = given.threads, .stop = given.stop} {
    const bool is_given = supervision.has_value();
    if (options.target && (options.label || is_given || options.queries || options.matches))
      fail<OptionError>("the target option excludes labels, queries and other supervision");
    if (options.queries ? is_given && !has<Matches>() : has<Matches>())
      fail<OptionError>("the queries option goes with Matches, and with no other supervision");
    if (options.partition) rows = std::move(rows).with_roles({.ignore = {*options.partition}});
    if (options.queries) {
      Source asking = options.queries->source({}, control);
      CsvOptions roles{.ignore = options.ignore};
      for (const std::optional<std::string>& name : {options.partition, options.groups}) {
        if (name) roles.ignore.push_back(*name);
      }
      std::erase_if(roles.ignore, [&](const std::string& name) { return !asking.has(name); });
      if (options.id && asking.has(*options.id)) roles.id = options.id;
      queries = std::move(asking).with_roles(roles);
    }
    const std::optional<char> decimal = options.encoder.value_or(EncoderOptions{}).decimal;
    for (Source* const side : {&rows, queries ? &*queries : &rows})
      side->cells = with_settled_marks(std::move(side->cells), {.given = decimal});
    if (options.matches) read_matches_from(*options.matches);
  }

  template <class T>
  [[nodiscard]] bool has() const {
    return supervision.get_if<T>() != nullptr;
  }

  /// Takes the labels from this column.
  void read_labels_from(const std::string& column) {
    FileReport findings;
    supervision = rows.labels(column, findings);
    rows.check_label(column);
    warnings = findings.warnings;
  }

  /// The columns that `options` name, and this `label`, as far as `source` has them.
  static SchemaOptions roles_in(const Source& source, const FitOptions& options,
                                const std::optional<std::string>& label) {
    const auto if_there = [&](const std::optional<std::string>& name) {
      return name && source.has(*name) ? name : std::nullopt;
    };
    return {.label = options.target ? std::nullopt : if_there(label),
            .target = options.target,
            .id = source.named().id,
            .groups = if_there(options.groups),
            .time = if_there(options.time),
            .partition = if_there(options.partition),
            .ignore = source.named().ignore,
            .unlabelled = Labels(source.named().unlabelled).classes(),
            .cells = options.encoder.value_or(EncoderOptions{})};
  }

  /// Puts what reading found before the report's other warnings, and its schema after its notes.
  void describe_reading(const Schema& schema, ModelReport& report) const {
    report.queries = queries ? queries->rows() : 0;
    report.matches = has<Matches>() ? supervision.get_if<Matches>()->size() : 0;
    report.schema = schema;
    std::ranges::copy(schema.lines(), std::back_inserter(report.notes));
    for (const std::vector<Warning>& found :
         {warnings, queries ? queries->report.warnings : std::vector<Warning>(),
          rows.report.warnings})
      report.warnings.insert(report.warnings.begin(), found.begin(), found.end());
  }

 private:
  void read_matches_from(const std::filesystem::path& path) {
    if (supervision.has_value()) fail<OptionError>("the matches option excludes other supervision");
    const auto take = [&](const auto& read) {
      supervision = read.value;
      warnings = read.report.warnings;
    };
    queries ? take(read_matches(path, DataFile(*queries), DataFile(rows)))
            : take(read_pairs(path, DataFile(rows)));
  }
};

}  // namespace mensura::detail
