#pragma once

#include <charconv>
#include <filesystem>

#include <mensura/data/labels.hpp>
#include <mensura/data/rows.hpp>

namespace mensura {

/// `text` as one cell. It is quoted where needed, and gets an apostrophe in front where a
/// spreadsheet would run it as a formula; `DataFile` takes both off again.
std::string csv_cell(std::string_view text);

/// The shortest text that reads back as `value`.
template <Real S>
std::string csv_cell(S value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

namespace detail {
template <Real S>
void write_csv(const std::filesystem::path& path, const Rows<S>& source,
               std::vector<std::string> columns, const Labels& labels, const Labels& ids);
}  // namespace detail

/// Writes a header and the rows, through `write_file`. The columns are x1, x2, ... unless named,
/// and are followed by one called `label` if there are labels, and one called `id` if there are
/// ids. A .tsv file gets tabs.
template <RowData X>
void write_csv(const std::filesystem::path& path, const X& rows,
               std::vector<std::string> columns = {}, const Labels& labels = {},
               const Labels& ids = {}) {
  detail::write_csv(path, detail::Rows(rows), std::move(columns), labels, ids);
}

}  // namespace mensura
