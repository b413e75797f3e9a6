#pragma once

#include <mensura/read/comparison_files.hpp>
#include <mensura/read/match_file.hpp>
#include <mensura/read/supervision_files.hpp>

namespace mensura {
namespace detail {

/// The row of `file` for each row of `data`.
inline std::vector<Index> rows_for(const DataFile& data, const OpenFile& file, const char* what) {
  const std::optional<std::string>& id = file.report.layout.id;
  const bool by_id = id && id == data.report().layout.id && file.report.layout.header == true;
  const Labels own = by_id ? file.table->texts(*id) : Labels();
  const Labels wanted = by_id ? data.ids().spelled_as(own) : Labels();
  if (own == wanted) {
    if (file.rows() == data.size()) return first_indices(data.size());
    fail<FileError>(file.report.name, ": ", what, ": has ", file.rows(), " entries for ",
                    data.size(), " rows of ", data.report().name);
  }
  const RowFinder finder(own, file.report.name);
  std::vector<Index> rows;
  for (Index row = 0; row < wanted.size(); ++row)
    rows.push_back(finder.row_of(wanted[row], data.report().name));
  return rows;
}

/// Takes each whole line for one label, unless the lines are plainly a table: under a header, or
/// with a name of its own for each, or all numbers. Only blanks can be within a label on every
/// line.
inline void prefer_whole_lines(TextTable& text) {
  if (text.layout.separator || is_arff(text.body) || is_libsvm(text.body)) return;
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
  const bool has_names = firsts.class_count() == firsts.size() && (is_even || !has_blanks);
  const bool has_header =
      is_even && HeaderJudge(sample.from(top), dialect).verdict() == FirstLine::header;
  if (!may_be_text || has_names || has_header) return;
  text.layout.separator = text.body.rest.find('\t') == std::string_view::npos ? '\t' : '\x1F';
  if (is_even && top == 0)
    text.doubt(sample.records[0].line,
               "each whole line was taken as one label; for a table, give the file a header");
}

/// From the column called `name`, or else from the usual one.
inline FromFile<Labels> labels_in(OpenFile file, const std::optional<std::string>& name,
                                  const std::vector<std::string>& unlabelled) {
  if (!file.table) return {file.finish_labels({file.array->labels(true)}, unlabelled), file.report};
  const TableColumns& table = *file.table;
  const std::string column = name ? *name : table.label_column();
  file.report.layout.label = column;
  if (!name && table.is_label_a_guess && !table.columns_without(column).empty()) {
    file.warn(Warning::Kind::doubtful_labels, 1,
              "of several columns the last, " + quoted_text(column) +
                  ", was taken; the label option settles it");
  }
  Labels labels =
      file.finish_labels(read_label_column(table.text, table.position_of(column)), unlabelled);
  return {std::move(labels), file.report};
}

/// Whether text has each row's tags by name on a line, rather than a table of rows x tags. A .txt
/// file does, unless it is all numbers and they repeat within a line. A .csv or .tsv file does not.
/// Any other does if it is mostly words.
inline bool lists_tags(const InputFile& file, const TextTable& text) {
  if (text.layout.separator || text.layout.format || has_extension(file, ".csv") ||
      has_extension(file, ".tsv") || is_arff(text.body))
    return false;
  const CsvSample sample(text.body, {find_separator(text.body, Quoting::none), Quoting::none});
  Index numbers = 0;
  Index words = 0;
  bool repeat = false;
  for (const SampledRecord& record : sample.from(sample.size > 1 ? 1 : 0)) {
    Labels cells;
    for (const Cell& cell : record.cells) cells.push_back(cell.text);
    numbers += record.numbers;
    words += record.filled - record.numbers;
    repeat = repeat || (cells.class_count() < cells.size() && record.width() == sample.width);
  }
  return has_extension(file, ".txt") ? words > 0 || !repeat : words > numbers;
}

inline Tags tags_by_line(TextCursor at) {
  std::vector<std::vector<std::string>> rows;
  while (!at.rest.empty()) {
    std::string_view line = at.take_line();
    rows.emplace_back();
    for (std::string_view word; !(word = take_word(line)).empty();) rows.back().emplace_back(word);
  }
  return Tags::from_names(rows);
}

inline Tags tags_in(const OpenFile& file) {
  if (file.table) {
    const bool has_names = file.report.layout.header == true;
    return Tags(numbers_in<float>(file),
                has_names ? file.table->columns_without({}) : std::vector<std::string>{});
  }
  const ArrayRows<float> rows(file.array);
  Tags tags(rows.cols());
  std::vector<Tags::Entry> entries;
  Rows(rows, file.report.name).in_blocks([&](const Matrix<float>& block, Index /*first*/) {
    for (Index i = 0; i < block.rows(); ++i) {
      entries.clear();
      for (std::int32_t j = 0; j < block.cols(); ++j) {
        if (block(i, j) != 0) entries.push_back({j, block(i, j)});
      }
      tags.push_back(entries);
    }
  });
  return tags;
}

}  // namespace detail

MENSURA_FUNC FromFile<Labels> read_labels(const InputFile& file, const CsvOptions& options) {
  return detail::labels_in(detail::open_file(file, options, {{}, true, detail::prefer_whole_lines}),
                           options.label, options.unlabelled);
}

MENSURA_FUNC FromFile<Labels> read_labels(const InputFile& file, const DataFile& data,
                                          CsvOptions options) {
  const detail::Expectation expected{data.size(), true, detail::prefer_whole_lines};
  detail::OpenFile opened = detail::open_file(file, options, expected);
  if (opened.table && options.label && options.label == data.report().layout.label &&
      !opened.table->has(*options.label)) {
    options.label.reset();
    opened = detail::open_file(file, options, expected);
  }
  const auto [labels, report] = detail::labels_in(opened, options.label, options.unlabelled);
  return {labels.select(detail::rows_for(data, opened, "labels")), report};
}

MENSURA_FUNC FromFile<Labels> read_cameras(const InputFile& file, const DataFile& data,
                                           CsvOptions options) {
  const detail::OpenFile opened =
      detail::open_file(file, options, {data.size(), true, detail::prefer_whole_lines});
  for (const std::string& name :
       opened.table ? opened.table->names.classes() : std::vector<std::string>{}) {
    const bool is_camera = detail::is_word(name, "camera") || detail::is_word(name, "cam") ||
                           detail::is_word(name, "camid");
    if (is_camera && !options.label) options.label = name;
  }
  const auto [cameras, report] = detail::labels_in(opened, options.label, {});
  return {cameras.select(detail::rows_for(data, opened, "cameras")), report};
}

template <Real S>
FromFile<Matrix<S>> read_matrix(const InputFile& file, const CsvOptions& options) {
  const detail::OpenFile opened = detail::open_file(file, options);
  return {detail::numbers_in<S>(opened), opened.report};
}

MENSURA_FUNC FromFile<Targets> read_targets(const InputFile& file, const DataFile& data,
                                            const CsvOptions& options) {
  const detail::OpenFile opened = detail::open_file(file, options, {data.size(), true});
  return {
      Targets(detail::numbers_in<double>(opened)).select(detail::rows_for(data, opened, "targets")),
      opened.report};
}

MENSURA_FUNC FromFile<Tags> read_tags(const InputFile& file, const DataFile& data,
                                      const CsvOptions& options) {
  if (!detail::recognise_binary(file, options)) {
    if (const detail::TextTable text(file, options); detail::lists_tags(file, text)) {
      Tags tags = detail::tags_by_line(text.body);
      detail::check_one_per_row(tags.size(), data.size(), file.name());
      return {std::move(tags), {file.name()}};
    }
  }
  const detail::OpenFile opened = detail::open_file(file, options, {data.size()});
  return {detail::tags_in(opened).select(detail::rows_for(data, opened, "tags")), opened.report};
}

MENSURA_FUNC FromFile<Pairs> read_pairs(const InputFile& file, const DataFile& data,
                                        const CsvOptions& options) {
  return detail::read_comparisons<Pair>(file, data, options, {"first", "second", "similar"});
}

MENSURA_FUNC FromFile<Triplets> read_triplets(const InputFile& file, const DataFile& data,
                                              const CsvOptions& options) {
  return detail::read_comparisons<Triplet>(file, data, options, {"anchor", "positive", "negative"});
}

MENSURA_FUNC FromFile<Quadruplets> read_quadruplets(const InputFile& file, const DataFile& data,
                                                    const CsvOptions& options) {
  return detail::read_comparisons<Quadruplet>(
      file, data, options, {"near_first", "near_second", "far_first", "far_second"});
}

MENSURA_FUNC FromFile<Matches> read_matches(const InputFile& file, const DataFile& queries,
                                            const DataFile& documents, const CsvOptions& options) {
  return detail::matches_in(file, {&queries, &documents}, options);
}

}  // namespace mensura
