#pragma once

#include <mensura/core/report.hpp>

// How a fit fills its `Report`.

namespace mensura::detail {

/// Adds a warning that reads "`what`: `count`", unless the count is 0.
inline void warn(Report& report, Warning::Kind kind, Index count, std::string_view what) {
  if (count > 0) report.warnings.push_back({kind, count, concat(what, ": ", count)});
}

inline void drop_warning(Report& report, Warning::Kind kind) {
  std::erase_if(report.warnings, [&](const Warning& warning) { return warning.kind == kind; });
}

inline void warn_unchanged(Report& report) {
  if (report.count(Warning::Kind::metric_unchanged) > 0) return;
  report.warnings.push_back(
      {Warning::Kind::metric_unchanged, 1, "the metric did not move from its start"});
}

/// The user's value if there is one, else `automatic`, which is noted in the report.
template <class T>
T choose(const std::optional<T>& given, std::type_identity_t<T> automatic, const char* option,
         Report& report) {
  if (given) return *given;
  if constexpr (std::is_enum_v<T>) {
    report.choices[option] = to_string(automatic);
  } else {
    report.chosen[option] = static_cast<double>(automatic);
  }
  return automatic;
}

/// `wanted`, or `limit` with a warning if the data allows no more.
inline Index reduce_to(Index wanted, Index limit, const char* option, Report& report) {
  if (wanted <= limit) return wanted;
  report.chosen[option] = static_cast<double>(limit);
  report.warnings.push_back(
      {Warning::Kind::option_reduced, wanted - limit,
       concat(option, " was reduced from ", wanted, " to ", limit, ", all that the data allows")});
  return limit;
}

}  // namespace mensura::detail
