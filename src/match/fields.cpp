#include "fields.hpp"

#include "../table/column_evidence.hpp"
#include "../table/find_type.hpp"
#include "../table/infer_schema.hpp"

namespace mensura::detail {
namespace {

/// Some rows of a column, spread evenly, are enough to tell what it holds.
std::vector<Value> sampled_cells(const DataFrame::Column& column) {
  constexpr Index most = 2000;
  std::vector<Value> cells;
  for (Index row = 0; row < column.size(); row += ceil_divide(column.size(), most))
    cells.push_back(column[row]);
  return cells;
}

/// Whether a column can match nothing: it has codes or times, or numbers its rows as r1, r2, r3 do;
/// its cells all differ; and the `other` table has none of them.
bool only_names_rows(const DataFrame& table, const std::string& name, const DataFrame* other) {
  const auto code_in = [](const Value& cell) {
    std::string code = lower_case(cell.text());
    std::erase_if(code, [](char c) { return !is_digit(c) && (c < 'a' || c > 'z'); });
    return code;
  };
  const DataFrame::Column& column = table.column(name);
  Labels codes;
  std::set<std::string> patterns;  // The codes without their digits.
  std::vector<double> numbers;
  for (Index row = 0; row < column.size(); ++row) {
    if (codes.add_class(code_in(column[row])) < row) return false;
    std::array<std::string, 2> parts;
    for (const char c : codes.classes().back()) parts[is_digit(c) ? 1 : 0] += c;
    if (patterns.size() < 2) patterns.insert(parts[0]);
    numbers.push_back(parse_number(parts[1]).value_or(0));
  }
  std::ranges::sort(numbers);
  const bool is_dense =
      numbers.back() - numbers.front() < 1.6 * static_cast<double>(numbers.size());
  const bool counts =
      patterns.size() == 1 && is_dense && counting_of(ColumnKeys(numbers)) != Counting::none;
  const ColumnType type = find_type(table, name, {}).type;
  // Two tables may spell their dates differently.
  if (!counts && type != ColumnType::id && (type != ColumnType::date || other != nullptr))
    return false;
  for (Index j = 0; other != nullptr && j < other->cols(); ++j) {
    for (const Value& cell : sampled_cells(other->column(other->names()[j]))) {
      if (codes.find(code_in(cell))) return false;
    }
  }
  return true;
}

/// For each token, the share of a column's cells that have it, at a length of 1.
std::map<Token, double> token_profile(const DataFrame::Column& column) {
  std::map<Token, double> profile;
  for (const Value& cell : sampled_cells(column)) {
    for (const Token token : tokens_of(cell.text())) ++profile[token];
  }
  double total = 0;
  for (const auto& entry : profile) total += entry.second;
  for (auto& entry : profile) entry.second = std::sqrt(entry.second / total);
  return profile;
}

/// Pairs the columns of two tables: those with one name, and then those with the likest tokens.
std::array<std::vector<std::string>, 2> aligned(
    const DataFrame& documents, const DataFrame& queries,
    const std::array<std::vector<std::string>, 2>& columns) {
  constexpr double least_likeness = 0.3;  // Unrelated columns of text in one language may reach it.
  std::array<std::vector<std::string>, 2> names{columns[0],
                                                std::vector<std::string>(columns[0].size())};
  std::vector<std::string> others;
  for (const std::string& name : columns[1]) {
    const auto same = std::ranges::find(names[0], name);
    (same != names[0].end() ? names[1][same - names[0].begin()] : others.emplace_back()) = name;
  }
  std::vector<std::map<Token, double>> profiles;
  for (const std::string& name : others) profiles.push_back(token_profile(queries.column(name)));
  std::vector<std::tuple<double, std::size_t, std::size_t>> ranked;
  for (std::size_t field = 0; field < names[0].size() && !others.empty(); ++field) {
    if (!names[1][field].empty()) continue;
    const std::map<Token, double> own = token_profile(documents.column(names[0][field]));
    for (std::size_t j = 0; j < others.size(); ++j) {
      double likeness = folded(others[j]) == folded(names[0][field]) ? 1 : 0;
      for (const auto& [token, value] : profiles[j])
        likeness += own.contains(token) ? value * own.at(token) : 0;
      if (likeness >= least_likeness) ranked.emplace_back(-likeness, field, j);
    }
  }
  std::sort(ranked.begin(), ranked.end());
  for (const auto& [unused, field, j] : ranked) {
    if (names[1][field].empty()) names[1][field] = std::exchange(others[j], "");
  }
  std::erase(others, "");
  names[1].insert(names[1].end(), others.begin(), others.end());
  names[0].resize(names[1].size());
  return names;
}

}  // namespace

bool holds_records(const DataFrame& table, const EncoderOptions& options) {
  constexpr Index most_numbers = 47;
  Index numbers = 0;
  bool has_text = false;
  for (const std::string& name : table.names()) {
    const ColumnType type = find_type(table, name, options).type;
    const CellCensus census(table.column(name), GapMarks(options.missing));
    numbers += type == ColumnType::number ? 1 : 0;
    has_text =
        has_text || type == ColumnType::text ||
        (type == ColumnType::category && !options.types.contains(name) && census.is_wordy() &&
         (census.has_many_words() || 2 * census.distinct() > census.filled));
  }
  return has_text && numbers <= most_numbers;
}

bool are_duplicates(const DataFrame& table, const Pairs& pairs) {
  constexpr std::size_t sample_size = 200;
  check_comparisons(pairs, table.rows());
  const auto overlap = [&](Index a, Index b) {
    std::array<std::set<Token>, 2> tokens;
    for (const std::string& name : table.names()) {
      for (const Token token : tokens_of(table.column(name)[a].text())) tokens[0].insert(token);
      for (const Token token : tokens_of(table.column(name)[b].text())) tokens[1].insert(token);
    }
    const auto shared =
        std::ranges::count_if(tokens[0], [&](Token token) { return tokens[1].contains(token); });
    return static_cast<double>(shared) /
           static_cast<double>(tokens[0].size() + tokens[1].size() + 1);
  };
  Random random(0);
  std::vector<double> by_chance;
  while (by_chance.size() < sample_size && table.rows() > 1) {
    const std::vector<Index> two = random.sample(table.rows(), 2);
    by_chance.push_back(overlap(two[0], two[1]));
  }
  std::sort(by_chance.begin(), by_chance.end());
  std::vector<Pair> similar(pairs.begin(), pairs.end());
  std::erase_if(similar, [](const Pair& pair) { return !pair.similar; });
  similar = thinned(similar, sample_size, random);
  const auto is_near = [&](const Pair& pair) {
    return by_chance.empty() || overlap(pair.first, pair.second) >= by_chance[sample_size * 9 / 10];
  };
  return 2 * std::ranges::count_if(similar, is_near) >= std::ssize(similar);
}

std::array<std::vector<std::string>, 2> field_names(const DataFrame& documents,
                                                    const DataFrame* queries,
                                                    const EncoderOptions& options, Report& report) {
  const auto usable = [&](const DataFrame& table, const DataFrame* other) {
    if (table.rows() == 0) fail<DataError>(table.source(), ": has no rows, or no columns");
    if (table.cols() > most_fields / 2)
      fail<DataError>(table.source(), ": has ", table.cols(), " columns, and records may have ",
                      most_fields / 2, "; name the others in the ignore option");
    std::vector<std::string> names = table.names();
    std::erase_if(names, [&](const std::string& name) {
      if (options.types.contains(name)) return options.types.at(name) == ColumnType::id;
      const bool is_id = only_names_rows(table, name, other);
      if (is_id) report.warnings.push_back(unused_id(name));
      return is_id;
    });
    if (names.empty())
      fail<DataError>(table.source(), ": has only ids, so there is nothing to match");
    return names;
  };
  const std::vector<std::string> own = usable(documents, queries);
  if (queries == nullptr) return {own, own};
  auto names = aligned(documents, *queries, {own, usable(*queries, &documents)});
  for (std::size_t field = 0; field < names[0].size(); ++field) {
    if (names[0][field] != names[1][field] && !names[0][field].empty() && !names[1][field].empty())
      report.notes.push_back(concat("the queries' column ", quoted_text(names[1][field]),
                                    " is compared with ", quoted_text(names[0][field])));
  }
  return names;
}

}  // namespace mensura::detail
