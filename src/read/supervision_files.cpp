#include <mensura/read/supervision_files.hpp>

#include "comparison_files.hpp"
#include "input.hpp"
#include "line_files.hpp"
#include "match_file.hpp"

namespace mensura {
namespace detail {
namespace {

/// From the column called `name`, or else from the usual one.
FromFile<Labels> labels_of_file(const Source& file, const std::optional<std::string>& name) {
  FileReport report = file.report;
  report.layout.unlabelled.clear();
  if (file.cells.cols() > 0) report.layout.label = name ? *name : file.label_column();
  const std::optional<std::string> column = report.layout.label;
  const bool is_a_guess = !name && column && column != file.usual_label && !is_label_name(*column);
  for (const std::string& other : file.open_columns()) {
    if (is_a_guess && other != column && !are_distinct(names_in(file.cells.column(other))))
      file.refuse("the labels could be in column ", quoted_text(other), " or in column ",
                  quoted_text(column.value_or("")), "; name one in the label option");
  }
  Labels labels = file.labels(column, report);
  return {std::move(labels), report};
}

Tags tags_of_file(const Source& file) {
  if (!file.tag_columns.empty() || file.named().format == FileFormat::libsvm) return file.tags();
  if (file.cells.cols() > 0) {
    const std::vector<std::string> columns = file.open_columns();
    for (const std::string& column : file.cells.names()) {
      const bool is_alone =
          columns == std::vector{column} && has_text_or_gaps(file.cells.with_columns(columns));
      if (is_tags_name(column) || is_alone)
        return tags_from_lists(names_in(file.cells.column(column), true));
    }
    return Tags(numbers_in<float>(file),
                file.cells.has_header ? columns : std::vector<std::string>{});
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

/// The count of `rows`, if it is known, tells whether there is a header.
FromFile<Labels> ids_of_file(const InputFile& file, std::optional<Index> rows, CsvOptions options) {
  const auto is_header = [&](std::string_view name) {
    return name == options.id || (rows && name == "0") || is_usual_name(name);
  };
  if (!recognise_binary(file, options)) {
    const TextTable text(file, options);
    std::vector<std::string_view> lines = lines_of(text.body);
    std::erase(lines, "");
    const bool has_header =
        rows ? std::ssize(lines) == *rows + 1
             : !lines.empty() && is_header(lines[0].substr(0, lines[0].find_first_of(",;\t")));
    const bool is_table = has_header && lines[0].find_first_of(",;\t") != std::string_view::npos;
    if (!is_table && !is_json(text.body)) {
      const bool skips = has_header && is_header(ids_on({lines.data(), 1})[0]);
      return {ids_on(std::span(lines).subspan(skips ? 1 : 0)), {file.name()}};
    }
    options.header = true;
  }
  const Source opened = open_file(file, options, {rows, true});
  if (opened.cells.cols() == 0) return {opened.array->labels(false), opened.report};
  std::vector<std::string> columns =
      opened.named().id ? std::vector{*opened.named().id} : opened.open_columns();
  if (const auto called = std::ranges::find_if(columns, is_called_id); called != columns.end())
    columns = {*called};
  if (columns.size() > 1)
    std::erase_if(columns, [&](const std::string& name) {
      return !distinct_names(opened.cells.column(name));
    });
  if (columns.size() == 1) return {names_in(opened.cells.column(columns[0]), true), opened.report};
  file.refuse("has several columns; call that of the ids id, or name it in the id option");
}

}  // namespace
}  // namespace detail

FromFile<Labels> read_labels(const InputFile& file, const CsvOptions& options) {
  return detail::labels_of_file(
      detail::open_file(file, options, {{}, true, detail::prefer_whole_lines}), options.label);
}

FromFile<Labels> read_labels(const InputFile& file, const DataFile& data, CsvOptions options) {
  const detail::Expectation expected{{}, true, detail::prefer_whole_lines};
  detail::JoinedFile opened = detail::open_joined(file, data, options, expected, "labels");
  if (options.label && options.label == data.report().layout.label && !opened.has(*options.label)) {
    options.label.reset();
    opened = detail::open_joined(file, data, options, expected, "labels");
  }
  auto [labels, report] = detail::labels_of_file(opened, options.label);
  return {detail::in_order(std::move(labels), opened.order), report};
}

FromFile<Labels> read_cameras(const InputFile& file, const DataFile& data, CsvOptions options) {
  options.unlabelled.clear();
  const detail::JoinedFile opened =
      detail::open_joined(file, data, options, {{}, true, detail::prefer_whole_lines}, "cameras");
  for (const std::string& name : opened.open_columns()) {
    const bool is_camera = detail::is_word(name, "camera") || detail::is_word(name, "cam") ||
                           detail::is_word(name, "camid");
    if (is_camera && !options.label) options.label = name;
  }
  const auto [cameras, report] = detail::labels_of_file(opened, options.label);
  return {detail::in_order(cameras, opened.order), report};
}

FromFile<Labels> read_ids(const InputFile& file, const DataFile& data, const CsvOptions& options) {
  FromFile<Labels> ids = detail::ids_of_file(file, data.size(), options);
  detail::join_rows(data, nullptr, {}, ids.value.size(), file.name(), "ids");
  return ids;
}

FromFile<Labels> read_ids(const InputFile& file, const CsvOptions& options) {
  return detail::ids_of_file(file, {}, options);
}

template <Real S>
FromFile<Matrix<S>> read_matrix(const InputFile& file, const CsvOptions& options) {
  const detail::Source opened = detail::open_file(file, options);
  return {detail::numbers_in<S>(opened), opened.report};
}

FromFile<Targets> read_targets(const InputFile& file, const DataFile& data,
                               const CsvOptions& options) {
  const detail::JoinedFile opened = detail::open_joined(file, data, options, {{}, true}, "targets");
  return {detail::in_order(Targets(detail::numbers_in<double>(opened)), opened.order),
          opened.report};
}

FromFile<Tags> read_tags(const InputFile& file, const DataFile& data, const CsvOptions& options) {
  CsvOptions layout = options;
  if (!detail::recognise_binary(file, options)) {
    const detail::TextTable text(file, options);
    const std::vector<std::string_view> lines = detail::lines_of(text.body);
    const bool is_declared =
        detail::is_arff(text.body) || detail::is_libsvm(text.body) || detail::is_json(text.body);
    if (!is_declared && std::ssize(lines) > data.size() && !layout.separator)
      layout.separator = detail::separator_of_tag_table(lines[0]);
    if (layout.separator != options.separator) {
      layout.header = true;
    } else if (!is_declared && detail::lists_tags(file, text)) {
      return {detail::tags_on(lines, data, file.name()), {file.name()}};
    }
  }
  const detail::JoinedFile opened = detail::open_joined(file, data, layout, {}, "tags");
  return {detail::in_order(detail::tags_of_file(opened), opened.order), opened.report};
}

FromFile<Pairs> read_pairs(const InputFile& file, const DataFile& data, const CsvOptions& options) {
  return detail::read_comparisons<Pair>(file, data, options, {"first", "second", "similar"});
}

FromFile<Triplets> read_triplets(const InputFile& file, const DataFile& data,
                                 const CsvOptions& options) {
  return detail::read_comparisons<Triplet>(file, data, options, {"anchor", "positive", "negative"});
}

FromFile<Quadruplets> read_quadruplets(const InputFile& file, const DataFile& data,
                                       const CsvOptions& options) {
  return detail::read_comparisons<Quadruplet>(
      file, data, options, {"near_first", "near_second", "far_first", "far_second"});
}

std::vector<Index> own_documents(const DataFile& queries, const DataFile& documents) {
  if (!queries.has_ids() || !documents.has_ids()) return {};
  const Labels ids = documents.ids();
  if (!detail::are_distinct(ids)) return {};
  const Labels asking = queries.ids();
  std::vector<Index> own = detail::RowFinder(ids, "").rows_of(asking, "", true);
  detail::RowComparer are_equal(queries, documents);
  for (Index query = 0; query < asking.size(); ++query) {
    if (own[query] >= 0 && detail::parse_number(asking[query]) && !are_equal(query, own[query]))
      own[query] = -1;
  }
  return own;
}

FromFile<Matches> read_matches(const InputFile& file, const DataFile& queries,
                               const DataFile& documents, const CsvOptions& options) {
  return detail::matches_in(file, {&queries, &documents}, options);
}

template FromFile<Matrix<float>> read_matrix(const InputFile&, const CsvOptions&);
template FromFile<Matrix<double>> read_matrix(const InputFile&, const CsvOptions&);

}  // namespace mensura
