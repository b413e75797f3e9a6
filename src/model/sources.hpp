#pragma once

#include <mensura/model/options.hpp>
#include <mensura/model/results.hpp>
#include <mensura/read/supervision_files.hpp>

#include "input.hpp"

namespace mensura::detail {

/// What `fit` and `compare` are given, with each file opened once.
struct Sources {
  Input input;
  std::optional<Input> queries;
  Supervision supervision;
  std::vector<Warning> warnings;  ///< Of the file of matches.

  /// Throws OptionError for options that exclude each other.
  Sources(const Data& data, const FitOptions& options)
      : input(data, options.target ? options.target : options.label, options.id, options.ignore,
              options.unlabelled),
        supervision(options.supervision) {
    const bool is_given = supervision.has_value();
    if (options.target && (options.label || is_given || options.queries || options.matches))
      fail<OptionError>("the target option excludes labels, queries and other supervision");
    if (options.queries ? is_given && !has<Matches>() : has<Matches>())
      fail<OptionError>("the queries option goes with Matches, and with no other supervision");
    if (options.partition) input.set_roles({}, {}, {*options.partition});
    if (options.queries) queries.emplace(*options.queries);
    if (queries && options.id && queries->has(*options.id)) queries->set_roles({}, options.id);
    if (queries && options.partition && queries->has(*options.partition))
      queries->set_roles({}, {}, {*options.partition});
    if (!options.matches) return;
    if (is_given || input.file() == nullptr || (queries && queries->file() == nullptr))
      fail<OptionError>(
          "the matches option needs the rows in files too, and excludes other supervision");
    const auto take = [&](const auto& read) {
      supervision = read.value;
      warnings = read.report.warnings;
    };
    queries ? take(read_matches(*options.matches, *queries->file(), *input.file()))
            : take(read_pairs(*options.matches, *input.file()));
  }

  template <class T>
  [[nodiscard]] bool has() const {
    return supervision.get_if<T>() != nullptr;
  }

  /// Puts what reading found before the report's other warnings.
  void describe_reading(ModelReport& report) const {
    report.queries = queries ? queries->size() : 0;
    report.matches = has<Matches>() ? supervision.get_if<Matches>()->size() : 0;
    for (const std::vector<Warning>& found :
         {warnings, queries ? queries->warnings() : std::vector<Warning>(), input.warnings()})
      report.warnings.insert(report.warnings.begin(), found.begin(), found.end());
  }
};

}  // namespace mensura::detail
