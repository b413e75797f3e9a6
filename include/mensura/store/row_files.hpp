#pragma once

#include <charconv>

#include <mensura/data/labels.hpp>
#include <mensura/data/rows.hpp>
#include <mensura/read/formula_guard.hpp>
#include <mensura/read/npy_format.hpp>
#include <mensura/store/file.hpp>
#include <mensura/system/system_file.hpp>

// Rows as files that other programs read.

namespace mensura {

/// `text` as one cell. It is quoted where needed, and gets an apostrophe in front where a
/// spreadsheet would run it as a formula; `DataFile` takes both off again.
inline std::string csv_cell(std::string_view text) {
  std::string cell = detail::looks_like_formula(text) ? "'" : "";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return detail::marks_missing_value(text) || text.starts_with('#') ||
                 text.find_first_of(",;|\"\t\r\n ") != std::string_view::npos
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
/// and are followed by one called `label` if there are labels, and one called `id` if there are
/// ids. A .tsv file gets tabs.
template <RowData X>
void write_csv(const std::filesystem::path& path, const X& rows,
               std::vector<std::string> columns = {}, const Labels& labels = {},
               const Labels& ids = {}) {
  using S = typename X::Scalar;
  const detail::Rows<S> source(rows);
  if (columns.empty()) {
    for (Index j = 1; j <= source.cols(); ++j) columns.push_back(detail::concat('x', j));
  }
  if (std::ssize(columns) != source.cols()) {
    detail::fail<DataError>("columns: has ", columns.size(), " names for ", source.cols(),
                            " columns");
  }
  std::vector<const Labels*> texts;
  for (const auto& [column, name] : {std::pair(&labels, "label"), {&ids, "id"}}) {
    if (column->size() == 0) continue;
    detail::check_one_per_row(column->size(), source.rows(), detail::concat(name, 's'));
    columns.emplace_back(name);
    texts.push_back(column);
  }
  const char separator = detail::is_word(detail::path_text(path.extension()), ".tsv") ? '\t' : ',';
  const auto after = [&](Index j) { return j + 1 == std::ssize(columns) ? '\n' : separator; };
  write_file(path, [&](std::ostream& out) {
    for (Index j = 0; j < std::ssize(columns); ++j) out << csv_cell(columns[j]) << after(j);
    source.in_blocks([&](const Matrix<S>& block, Index first) {
      for (Index i = 0; i < block.rows(); ++i) {
        for (Index j = 0; j < block.cols(); ++j) out << csv_cell(block(i, j)) << after(j);
        for (Index j = 0; j < std::ssize(texts); ++j)
          out << csv_cell((*texts[j])[first + i]) << after(block.cols() + j);
      }
    });
  });
}

/// Writes rows in their own precision, a block at a time, through `write_file`.
template <RowData X>
void write_npy(const std::filesystem::path& path, const X& rows) {
  using S = typename X::Scalar;
  const detail::Rows<S> source(rows);
  write_file(path, [&](std::ostream& out) {
    out << detail::encode_npy_header(detail::npy_type<S>(), {source.rows(), source.cols()});
    source.in_blocks([&](const Matrix<S>& block, Index /*first*/) {
      out << detail::bytes_of(std::span(block.data(), block.size()));
    });
  });
}

}  // namespace mensura
