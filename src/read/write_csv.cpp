#include <mensura/read/write_csv.hpp>
#include <mensura/store/file.hpp>

#include "../instances/instantiate.hpp"
#include "formula_guard.hpp"

namespace mensura {

std::string csv_cell(std::string_view text) {
  std::string cell = detail::looks_like_formula(text) ? "'" : "";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return detail::marks_missing_value(text) || text.starts_with('#') ||
                 text.find_first_of(",;|\"\t\r\n ") != std::string_view::npos
             ? '"' + cell + '"'
             : cell;
}

namespace detail {

template <Real S>
void write_csv(const std::filesystem::path& path, const Rows<S>& source,
               std::vector<std::string> columns, const Labels& labels, const Labels& ids) {
  if (columns.empty()) {
    for (Index j = 1; j <= source.cols(); ++j) columns.push_back(concat('x', j));
  }
  if (std::ssize(columns) != source.cols()) {
    fail<DataError>("columns: has ", columns.size(), " names for ", source.cols(), " columns");
  }
  std::vector<const Labels*> texts;
  for (const auto& [column, name] : {std::pair(&labels, "label"), {&ids, "id"}}) {
    if (column->size() == 0) continue;
    check_one_per_row(column->size(), source.rows(), concat(name, 's'));
    columns.emplace_back(name);
    texts.push_back(column);
  }
  const char separator = is_word(path_text(path.extension()), ".tsv") ? '\t' : ',';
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
MENSURA_INSTANTIATE(write_csv);

}  // namespace detail
}  // namespace mensura
