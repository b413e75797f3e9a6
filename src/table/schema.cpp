#include <mensura/core/bundle.hpp>
#include <mensura/data/labels.hpp>
#include <mensura/table/schema.hpp>

#include "coder_bundle.hpp"

namespace mensura {
namespace {

/// The columns of the array "spellings". `day_first` is 2 where it is not known.
struct SpellingArray {
  static constexpr Index decimal = 0, day_first = 1, first_year = 2, first_flag = 3;
  static constexpr std::array flags{&Spelling::has_gaps, &Spelling::marks_are_values,
                                    &Spelling::is_exact, &Spelling::takes_any_unit,
                                    &Spelling::takes_any_order};
  static constexpr Index names_groups = first_flag + flags.size(), size = names_groups + 1;
};

std::string decision_on(const ColumnSchema& column) {
  if (column.role != ColumnRole::input) return std::string(to_string(column.role));
  const std::string& unit = column.spelling.unit;
  return detail::concat(to_string(column.type), unit.empty() ? "" : " in ", unit);
}

}  // namespace

const ColumnSchema* Schema::find(std::string_view name) const {
  const auto found = std::ranges::find(columns, name, &ColumnSchema::name);
  return found != columns.end() ? &*found : nullptr;
}

std::vector<std::string> Schema::names(ColumnRole role) const {
  std::vector<std::string> found;
  for (const ColumnSchema& column : columns) {
    if (column.role == role) found.push_back(column.name);
  }
  return found;
}

std::optional<std::string> Schema::name(ColumnRole role) const {
  const auto found = std::ranges::find(columns, role, &ColumnSchema::role);
  return found != columns.end() ? std::optional(found->name) : std::nullopt;
}

std::vector<std::string> Schema::lines() const {
  constexpr std::size_t most_listed = 12;
  Labels decisions;
  for (const ColumnSchema& column : columns)
    decisions.push_back(detail::concat(decision_on(column), " (", column.reason, "):"));
  std::vector<std::string> all;
  for (const std::vector<Index>& alike : decisions.rows_by_class()) {
    std::string& line = all.emplace_back(decisions[alike[0]]);
    for (std::size_t i = 0; i < std::min(alike.size(), most_listed); ++i)
      line += (i == 0 ? " " : ", ") + detail::quoted_text(columns[alike[i]].name);
    if (alike.size() > most_listed)
      line += detail::concat(" and ", alike.size() - most_listed, " more");
  }
  return all;
}

Bundle Schema::to_bundle() const {
  std::map<std::string, std::vector<std::string>> texts{{"missing", missing},
                                                        {"unlabelled", unlabelled}};
  Labels reasons;  // Most columns share theirs.
  std::vector<std::int64_t> spellings;
  for (const ColumnSchema& column : columns) {
    const Spelling& spelling = column.spelling;
    texts["names"].push_back(column.name);
    texts["roles"].emplace_back(to_string(column.role));
    texts["types"].emplace_back(to_string(column.type));
    texts["units"].push_back(spelling.unit);
    texts["date_patterns"].push_back(spelling.date_pattern);
    reasons.push_back(column.reason);
    spellings.insert(
        spellings.end(),
        {spelling.decimal.value_or(0),
         spelling.day_first ? static_cast<int>(*spelling.day_first) : 2, spelling.first_year});
    for (const auto flag : SpellingArray::flags) spellings.push_back(spelling.*flag ? 1 : 0);
    spellings.push_back(column.names_groups ? 1 : 0);
  }
  texts["reasons"] = reasons.classes();

  std::vector<double> ends;
  for (const auto& [column, low, high] : ranges) {
    texts["range_names"].push_back(column);
    ends.insert(ends.end(), {low, high});
  }

  Bundle bundle;
  if (!ranges.empty()) bundle.set("ranges", {{std::ssize(ranges), 2}, ends});
  if (had_group_list) bundle.set_integer("had_group_list", 1);
  bundle.set_integer("has_names", has_names ? 1 : 0);
  bundle.set_text("group_column", group_column);
  bundle.set_text("time_column", time_column);
  for (const auto& [name, list] : texts) detail::set_texts(bundle, name, list);
  if (columns.empty()) return bundle;
  bundle.set("spellings", {{std::ssize(columns), SpellingArray::size}, spellings});
  bundle.set("reason_codes",
             {{reasons.size()},
              std::vector<std::int64_t>(reasons.codes().begin(), reasons.codes().end())});
  return bundle;
}

Schema Schema::from_bundle(const Bundle& bundle) {
  using detail::texts_in;
  Schema schema{{},
                bundle.integer("has_names") != 0,
                bundle.text("group_column"),
                bundle.text("time_column"),
                texts_in(bundle, "missing"),
                texts_in(bundle, "unlabelled")};
  schema.had_group_list = bundle.contains("had_group_list");
  const auto require = [](bool holds) {
    if (!holds) detail::fail<DataError>("the schema's arrays do not agree with one another");
  };
  if (const std::vector<std::string> ranged = texts_in(bundle, "range_names"); !ranged.empty()) {
    const Matrix<double> ends = bundle.numbers<double>("ranges");
    require(ends.rows() == std::ssize(ranged) && ends.cols() == 2);
    for (Index j = 0; j < ends.rows(); ++j)
      schema.ranges.push_back({ranged[j], ends(j, 0), ends(j, 1)});
  }
  const std::vector<std::string> names = texts_in(bundle, "names");
  if (names.empty()) return schema;
  const auto for_each_column = [&](const char* name) {
    require(bundle.texts(name).size() == names.size());
    return bundle.texts(name);
  };
  const std::vector<std::string> roles = for_each_column("roles");
  const std::vector<std::string> types = for_each_column("types");
  const std::vector<std::string> units = for_each_column("units");
  const std::vector<std::string> patterns = for_each_column("date_patterns");
  const std::vector<std::string>& reasons = bundle.texts("reasons");
  const std::vector<std::int64_t>& reason_codes = bundle.integers("reason_codes");
  const Matrix<double> spellings = bundle.numbers<double>("spellings");
  require(spellings.rows() == std::ssize(names) && spellings.cols() == SpellingArray::size &&
          reason_codes.size() == names.size() && Labels(names).class_count() == spellings.rows());

  for (Index j = 0; j < spellings.rows(); ++j) {
    const auto up_to = [&](Index field, int most) {
      require(spellings(j, field) >= 0 && spellings(j, field) <= most);
      return static_cast<int>(spellings(j, field));
    };
    Spelling spelling{.unit = units[j],
                      .date_pattern = patterns[j],
                      .first_year = up_to(SpellingArray::first_year, 30'000)};
    if (const int mark = up_to(SpellingArray::decimal, '.'); mark != 0)
      spelling.decimal = mark == ',' ? ',' : '.';
    if (const int order = up_to(SpellingArray::day_first, 2); order < 2)
      spelling.day_first = order == 1;
    for (Index field = SpellingArray::first_flag; const auto flag : SpellingArray::flags)
      spelling.*flag = up_to(field++, 1) == 1;
    require(reason_codes[j] >= 0 && reason_codes[j] < std::ssize(reasons));
    schema.columns.push_back({names[j], detail::stored_value(roles[j], ColumnRole::left_out),
                              detail::stored_value(types[j], ColumnType::text), spelling,
                              up_to(SpellingArray::names_groups, 1) == 1,
                              reasons[reason_codes[j]]});
  }
  return schema;
}

}  // namespace mensura
