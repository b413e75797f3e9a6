#include "line_files.hpp"

namespace mensura::detail {
namespace {

/// The text within, if the whole line is one cell in quotes.
std::optional<std::string> within_quotes(std::string_view line) {
  TextCursor at{line};
  TextRecord record;
  CsvDialect::Flaws flaws;
  if (!line.starts_with('"') || !CsvDialect{}.read(at, record, flaws) || record.cells.size() > 1 ||
      flaws.odd_quotes > 0 || flaws.open_cell >= 0)
    return std::nullopt;
  return std::string(record.cells[0].text);
}

}  // namespace

std::vector<std::string_view> lines_of(TextCursor at) {
  std::vector<std::string_view> lines;
  while (!at.rest.empty()) lines.push_back(trimmed(at.take_line()));
  return lines;
}

Labels ids_on(std::span<const std::string_view> lines) {
  const bool are_all_quoted = std::ranges::all_of(
      lines, [](std::string_view line) { return within_quotes(line).has_value(); });
  Labels ids;
  for (const std::string_view line : lines) {
    const std::optional<std::string> inner = within_quotes(line);
    const bool is_escaped =
        inner && (are_all_quoted || inner->find_first_of(",\"") != std::string::npos);
    ids.push_back(is_escaped ? std::string_view(*inner) : line);
  }
  return ids;
}

void prefer_whole_lines(TextTable& text) {
  if (text.layout.separator || is_arff(text.body) || is_libsvm(text.body) || is_json(text.body))
    return;
  const CsvDialect dialect{find_separator(text.body, text.layout.quoting)};
  const CsvSample sample(text.body, dialect);
  if (sample.size == 0) return;
  const bool has_blanks = dialect.separator == ' ';
  Index top = 0;  // Below any title or comment.
  while (has_blanks && sample.records[top].width() != sample.width) ++top;
  Labels firsts;
  Index numbers = 0;
  Index filled = 0;
  bool is_even = true;
  for (const SampledRecord& record : sample.from(top)) {
    firsts.push_back(record[0]);
    numbers += record.numbers;
    filled += record.filled;
    is_even = is_even && record.width() == sample.width;
  }
  const bool may_be_text = has_blanks ? numbers < filled : numbers == 0 && !is_even;
  const bool has_names = are_distinct(firsts) && (is_even || !has_blanks);
  const bool has_header =
      is_even && HeaderJudge(sample.from(top), dialect).verdict() == FirstLine::header;
  if (!may_be_text || has_names || has_header) return;
  text.layout.separator = text.body.rest.find('\t') == std::string_view::npos ? '\t' : '\x1F';
}

bool lists_tags(const InputFile& file, const TextTable& text) {
  if (text.layout.separator || text.layout.format) return false;
  const CsvSample sample(text.body, {find_separator(text.body, Quoting::none), Quoting::none});
  Index numbers = 0;
  Index words = 0;
  bool repeat = false;
  bool is_even = true;
  for (const SampledRecord& record : sample.from(sample.size > 1 ? 1 : 0)) {
    Labels cells;
    for (const Cell& cell : record.cells) cells.push_back(cell.text);
    numbers += record.numbers;
    words += record.filled - record.numbers;
    repeat = repeat || (!are_distinct(cells) && record.width() == sample.width);
    is_even = is_even && record.width() == sample.width;
  }
  return words > numbers || (!repeat && (!is_even || has_extension(file, ".txt")));
}

std::optional<char> separator_of_tag_table(std::string_view first_line) {
  for (const char separator : {'\t', ';', ','}) {
    const CsvSample header(TextCursor{first_line}, {separator});
    if (header.width > 1 && std::ranges::any_of(header.records[0].cells, is_tags_name, &Cell::text))
      return separator;
  }
  return std::nullopt;
}

Tags tags_on(std::span<const std::string_view> lines, const DataFile& data,
             const std::string& file) {
  while (std::ssize(lines) > data.size() && lines.back().empty())
    lines = lines.first(lines.size() - 1);
  if (std::ssize(lines) > data.size() && is_tags_name(lines[0])) lines = lines.subspan(1);
  const auto cut = [&](const char* separators) {
    std::array<Labels, 2> parts;  // The ids, and the rest.
    for (const std::string_view line : lines) {
      const std::size_t end = std::min(line.find_first_of(separators), line.size());
      if (line.empty()) continue;
      parts[0].push_back(
          within_quotes(line.substr(0, end)).value_or(std::string(line.substr(0, end))));
      const std::string_view rest = trimmed(line.substr(std::min(end + 1, line.size())));
      parts[1].push_back(within_quotes(rest).value_or(std::string(rest)));
    }
    return parts;
  };
  for (const RowFinder& finder : finders_of(data)) {
    for (const char* const separators : {"\t,;|", " \t:"}) {
      const auto [ids, lists] = cut(separators);
      if (are_distinct(ids) && 2 * finder.count_found(ids) > data.size())
        return tags_from_lists(
            in_order(lists, join_rows(data, &finder, ids, ids.size(), file, "tags")));
    }
  }
  Labels lists;
  for (const std::string_view line : lines)
    lists.push_back(within_quotes(line).value_or(std::string(line)));
  return tags_from_lists(in_order(lists, join_rows(data, nullptr, {}, lists.size(), file, "tags")));
}

}  // namespace mensura::detail
