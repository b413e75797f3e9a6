#pragma once

#include <array>
#include <tuple>

#include <mensura/core/rows.hpp>
#include <mensura/io/formula_guard.hpp>
#include <mensura/io/table.hpp>

namespace mensura {

/// Unpacks as three: `auto [rows, labels, columns] = read_csv<float>(path)`.
template <Real S>
struct LabelledRows {
  Matrix<S> rows;
  Labels labels;
  std::vector<std::string> columns;  ///< The name of each column of `rows`.
  std::vector<Warning> warnings{};   ///< The table's, and any doubt about its label column.
};

template <std::size_t I, class Whole>
  requires OneOf<std::remove_cvref_t<Whole>, LabelledRows<float>, LabelledRows<double>>
auto&& get(Whole&& whole) {
  return std::get<I>(std::forward_as_tuple(
      std::forward<Whole>(whole).rows, std::forward<Whole>(whole).labels,
      std::forward<Whole>(whole).columns));  // NOLINT(bugprone-use-after-move)
}

/// A delimited table whose columns are all numbers, but for one of labels. The rows whose label
/// `CsvOptions::unlabelled` names are left out. Throws as `Table` does.
template <Real S>
LabelledRows<S> read_csv(const InputFile& file, const CsvOptions& options = {}) {
  const auto table = detail::open_csv(file, options);
  const std::string& label = table->label_column();
  LabelledRows<S> result{{}, {}, table->columns_without(label), table->text.warnings};
  result.rows = detail::table_numbers<S>(*table, table->positions_of(result.columns), table->rows);
  result.labels = detail::table_labels(*table, label);
  detail::question_label_column(*table, result.labels, result.warnings);
  if (result.labels.find("")) {
    const std::vector<Index> kept = result.labels.rows_except({""});
    result.rows = detail::Rows(result.rows).gather(kept);
    result.labels = result.labels.select(kept);
  }
  return result;
}
MENSURA_COMPILED(read_csv);

/// `text` as one cell. It is quoted where needed, and gets an apostrophe in front where a
/// spreadsheet would run it as a formula; `Table` takes both off again.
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

}  // namespace mensura

template <mensura::Real S>
struct std::tuple_size<mensura::LabelledRows<S>> : std::integral_constant<std::size_t, 3> {};

template <std::size_t I, mensura::Real S>
struct std::tuple_element<I, mensura::LabelledRows<S>>
    : std::tuple_element<
          I, std::tuple<mensura::Matrix<S>, mensura::Labels, std::vector<std::string>>> {};
