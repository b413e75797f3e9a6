#pragma once

#include <cmath>
#include <map>

#include <mensura/io/csv_records.hpp>

// Finds the table in a text file: its separator, where it starts, and whether it has a header.
// Wherever a guess could lose a row of data, it is an error instead.

namespace mensura::detail {

/// The layout is judged on this many records from the top.
inline constexpr Index records_sampled = 64;

inline bool is_filled(std::string_view cell) { return !cell.empty(); }

inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

inline bool marks_missing_value(std::string_view cell) {
  constexpr std::array marks{"",    "?",    "-",    ".",    "na",  "n/a", "#n/a",
                             "nan", "-nan", "null", "none", "inf", "-inf"};
  return std::count(marks.begin(), marks.end(), lower_case(cell)) > 0;
}

inline bool is_label_name(std::string_view cell) {
  return lower_case(cell) == "label" || lower_case(cell) == "class";
}

/// The commonest width among the sampled records that hold a number, or else among all of them.
MENSURA_LAZY
Index usual_width(const Records& records) {
  std::map<Index, Index> votes;
  for (Index r = 0; r < std::min(records.size(), records_sampled); ++r) {
    votes[records.width(r)] += records.count_cells(r, looks_numeric) > 0 ? records_sampled : 1;
  }
  Index usual = 0;
  for (const auto& [width, count] : votes) {
    if (usual == 0 || count >= votes[usual]) usual = width;
  }
  return usual;
}

/// The separator that gives the most numbers in records of equal width. A semicolon is tried before
/// a comma, so that it wins where the commas are decimal marks.
MENSURA_LAZY
char find_separator(std::string_view text) {
  char best = ',';
  Index most_numbers = 0;
  bool is_whole_line = false;  // One number a line reads the same under any separator.
  for (const char separator : {'\t', ';', ',', '|', ' '}) {
    const Records records(text, separator, records_sampled);
    const Index width = usual_width(records);
    Index numbers = 0;
    for (Index r = 0; r < records.size(); ++r) {
      if (records.width(r) == width) numbers += records.count_cells(r, looks_numeric);
    }
    if (numbers > most_numbers || (numbers == most_numbers && is_whole_line && width > 1)) {
      best = separator;
      most_numbers = numbers;
      is_whole_line = width == 1;
    }
  }
  return is_whole_line ? ',' : best;
}

/// What the cells of a record say about its being a header.
struct HeaderSigns {
  Index names = 0;       ///< Text above a column of numbers.
  Index gaps = 0;        ///< A missing value there.
  Index lone_texts = 0;  ///< Text that its column does not repeat.
  std::vector<double> numbers{};
};

MENSURA_LAZY
HeaderSigns header_signs(const Records& records, Index top) {
  const Index end = std::min(records.size(), top + records_sampled);
  HeaderSigns signs;
  for (Index j = 0; j < records.width(top); ++j) {
    const std::string_view cell = records.cell(top, j);
    Index numbers_below = 0;
    for (Index r = top + 1; r < end; ++r)
      numbers_below += looks_numeric(records.cell(r, j)) ? 1 : 0;
    if (looks_numeric(cell)) {
      signs.numbers.push_back(parse_number(cell, '.').value_or(-1));
    } else if (2 * numbers_below >= end - top - 1) {
      ++(marks_missing_value(cell) ? signs.gaps : signs.names);
    } else if (is_filled(cell)) {
      Index r = top + 1;
      while (r < end && records.cell(r, j) != cell) ++r;
      signs.lone_texts += r == end ? 1 : 0;
    }
  }
  return signs;
}

/// Whether record `top` names the columns of the records below it. Empty if that is unclear.
MENSURA_LAZY
std::optional<bool> is_header(const Records& records, Index top) {
  if (records.count_cells(top, is_label_name) > 0) return true;
  const auto [names, gaps, lone_texts, numbers] = header_signs(records, top);
  if (numbers.empty()) return names + gaps + lone_texts > 0;
  if (top + 1 == records.size()) return false;
  if (names > 0)
    return names >= std::ssize(numbers) && names > 1 ? std::optional(true) : std::nullopt;

  // Numbers that rise could be names too: pandas' 0, 1, 2 ..., years or wavelengths.
  const bool rise = numbers.size() >= 2 &&
                    std::ranges::adjacent_find(numbers, std::greater_equal{}) == numbers.end();
  const bool are_whole =
      std::ranges::all_of(numbers, [](double x) { return x >= 0 && x == std::floor(x); });
  if (!rise || !are_whole) return false;
  const bool count_from_zero = numbers.back() == static_cast<double>(numbers.size() - 1);
  if (count_from_zero && records.cell(top, 0).empty()) return true;  // Beside pandas' index.
  if (numbers.size() >= 3 && (count_from_zero || lone_texts > 0)) return std::nullopt;
  return false;
}

/// Where the table lies among a file's records.
struct CsvLayout {
  Index width = 0;
  std::optional<Index> header{};
  Index first_row = 0;
  Index end_row = 0;
};

MENSURA_LAZY
CsvLayout find_layout(const Records& records, std::optional<bool> has_header,
                      const std::string& name) {
  CsvLayout layout{.width = usual_width(records), .end_row = records.size()};
  const auto filled = [&](Index r) { return records.count_cells(r, is_filled); };
  while (layout.end_row > 0 && filled(layout.end_row - 1) == 0) --layout.end_row;
  if (layout.end_row == 0) fail<FileError>(name, ": is empty");

  // A spreadsheet pads a title to the table's width, so a record must also be filled to count.
  const auto is_title = [&](Index r) {
    return filled(r) < std::min<Index>(2, layout.width) &&
           records.count_cells(r, looks_numeric) == 0;
  };
  Index top = 0;
  while (top + 1 < layout.end_row && (records.width(top) != layout.width || is_title(top))) ++top;
  if (!has_header) has_header = is_header(records, top);
  if (!has_header) {
    fail<FileError>(
        name, ", line ", records.line(top),
        ": it is unclear whether this is a header or a row of data; set the header option");
  }
  layout.first_row = top;
  if (*has_header) {
    // A title may happen to have as many cells as the table.
    const auto is_all_text = [&](Index r) {
      return records.width(r) == layout.width && filled(r) + 1 >= layout.width &&
             records.count_cells(r, looks_numeric) == 0 &&
             records.count_cells(r, marks_missing_value) <= 1;
    };
    if (top + 2 < layout.end_row && is_all_text(top + 1) && !is_all_text(top + 2) &&
        records.count_cells(top + 1, is_label_name) > 0) {
      ++top;
    }
    layout.header = top;
    layout.first_row = top + 1;
    return layout;
  }

  // With no header to mark the start, a record above is skipped only if it cannot be part of the
  // table.
  for (Index r = top - 1; r >= 0 && !is_title(r) && !records.cell(r, 0).starts_with('#'); --r) {
    layout.first_row = r;
  }
  const Index above = layout.first_row;
  if (above + 1 == top && records.width(above) + 1 == layout.width &&
      records.count_cells(above, looks_numeric) == 0) {
    layout.header = above;  // R leaves the column of row names without a name.
    layout.first_row = top;
  }
  return layout;
}

}  // namespace mensura::detail
