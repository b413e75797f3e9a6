#include "vector_cells.hpp"

namespace mensura::detail {
namespace {

/// The length of the vectors in the first rows, or 0. A few long ones may differ, and are refused.
Index vector_length_in(const DataFrame::Column& column) {
  constexpr Index most_seen = 50;
  Index length = 0;
  Index others = 0;
  for (Index row = 0, seen = 0; row < column.size() && (seen < most_seen || length <= longest_list);
       ++row) {
    const std::string_view text = trimmed(column.written(row));
    if (column.number(row)) return 0;
    if (marks_missing_value(text) || text == "[]") continue;
    const Index own = vector_length(text);
    if (seen++ == 0) length = own;
    others += own != length ? 1 : 0;
    if (own == 0 || others > (length > longest_list ? most_seen / 10 : 0)) return 0;
  }
  return length;
}

std::vector<DataFrame::Column> items_of(const DataFrame& table, const std::string& name,
                                        Index length) {
  const DataFrame::Column& vectors = table.column(name);
  check_matrix_fits<double>(table.rows(), length, table.source());
  std::vector<DataFrame::Column> columns(length);
  for (DataFrame::Column& column : columns) column.reserve(table.rows());
  std::vector<std::string_view> items;
  for (Index row = 0; row < table.rows(); ++row) {
    const std::string_view text = trimmed(vectors.written(row));
    cut_list(text, items);
    if (!vectors.number(row) && (items.empty() || marks_missing_value(text)))
      items.assign(length, "");
    const bool is_cut = std::ranges::count(items, "...") > 0;
    if (is_cut || std::ssize(items) != length)
      fail<DataError>(
          table.place(row), ", column ", quoted_text(name), ": ",
          is_cut ? "NumPy has cut this vector short with ...; write it with tolist()"
                 : concat("this vector has ", items.size(), " numbers, and the first ", length));
    for (Index j = 0; j < length; ++j) {
      const std::optional<double> number = parse_number(items[j]);
      number ? columns[j].push_number(*number) : columns[j].push_back(items[j]);
    }
  }
  return columns;
}

}  // namespace

std::vector<std::string> spread_vectors(DataFrame& table, const std::vector<std::string>& named) {
  std::vector<std::string> vectors;
  std::vector<std::string> order;
  for (const std::string& name : std::vector(table.names())) {
    order.push_back(name);
    const DataFrame::Column& column = table.column(name);
    if (!column.has_text() || column.is_nominal || std::ranges::count(named, name) > 0) continue;
    const Index length = vector_length_in(column);
    if (length == 0 || table.find(item_name(name, 0))) continue;
    vectors.push_back(name);
    for (Index place = 0; DataFrame::Column & items : items_of(table, name, length))
      table.add(order.emplace_back(item_name(name, place++)), std::move(items));
  }
  if (!vectors.empty()) table = table.with_columns(order);
  return vectors;
}

}  // namespace mensura::detail
