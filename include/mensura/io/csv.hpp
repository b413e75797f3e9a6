#pragma once

#include <array>

#include <mensura/core/rows.hpp>
#include <mensura/io/table.hpp>

namespace mensura {

template <Real S>
struct LabelledRows {
  Matrix<S> rows;
  Labels labels;
  std::vector<std::string> columns;  ///< The name of each column of `rows`.
};

/// A table whose columns are all numbers, but for one of labels. Throws as `Table` does.
template <Real S>
LabelledRows<S> read_csv(const std::filesystem::path& path, const CsvOptions& options = {}) {
  const Table table(path, options);
  const std::vector<std::string> columns = table.feature_columns();
  return {table.numbers<S>(columns), table.labels(table.label_column()), columns};
}
MENSURA_COMPILED(read_csv);

/// `text` as one cell. It is quoted where needed, and gets an apostrophe in front where a
/// spreadsheet would run it as a formula; `Table` takes both off again.
inline std::string csv_cell(std::string_view text) {
  std::string cell = detail::looks_like_formula(text) ? "'" : "";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return text.empty() || text.find_first_of(",;|\"\t\r\n ") != std::string_view::npos
             ? '"' + cell + '"'
             : cell;
}

/// The shortest text that reads back as `value`.
template <Real S>
std::string csv_cell(S value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

/// Writes a header and the rows, through `write_file`. The columns are x1, x2, ... unless named,
/// and are followed by one called `label` if there are labels. A .tsv file gets tabs.
template <RowData X>
void write_csv(const std::filesystem::path& path, const X& rows,
               std::vector<std::string> columns = {}, const Labels& labels = {}) {
  using S = typename X::Scalar;
  const detail::Rows<S> source(rows);
  if (columns.empty()) {
    for (Index j = 1; j <= source.cols(); ++j) columns.push_back(detail::concat('x', j));
  }
  if (std::ssize(columns) != source.cols()) {
    detail::fail<DataError>("columns: has ", columns.size(), " names for ", source.cols(),
                            " columns");
  }
  if (labels.size() > 0) {
    detail::check_one_per_row(labels.size(), source.rows(), "labels");
    columns.emplace_back("label");
  }
  const char separator = path.extension() == ".tsv" ? '\t' : ',';
  const auto after = [&](Index j) { return j + 1 == std::ssize(columns) ? '\n' : separator; };
  write_file(path, [&](std::ostream& out) {
    for (Index j = 0; j < std::ssize(columns); ++j) out << csv_cell(columns[j]) << after(j);
    source.in_blocks([&](const Matrix<S>& block, Index first) {
      for (Index i = 0; i < block.rows(); ++i) {
        for (Index j = 0; j < block.cols(); ++j) out << csv_cell(block(i, j)) << after(j);
        if (labels.size() > 0) out << csv_cell(labels[first + i]) << '\n';
      }
    });
  });
}

}  // namespace mensura
