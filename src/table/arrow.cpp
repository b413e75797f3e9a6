#include <deque>

#include <mensura/data/rows.hpp>
#include <mensura/table/arrow.hpp>

#include "arrow_cells.hpp"
#include "vector_cells.hpp"

namespace mensura {
namespace detail {
namespace {

using ArrowCells = std::vector<ArrowCell>;

/// Releases what a producer has filled in.
template <OneOf<ArrowSchema, ArrowArray> Struct>
struct Released : Struct {
  Released() : Struct{} {}
  Released(const Released&) = delete;
  Released& operator=(const Released&) = delete;
  ~Released() {
    if (this->release != nullptr) this->release(this);
  }
};

bool is_arrow_list(std::string_view format) {
  return format == "+l" || format == "+L" || format.starts_with("+w:");
}

/// The indices of a list's items in its child array.
std::pair<Index, Index> items_in(const ArrowCell& list, std::string_view format) {
  if (!format.starts_with("+w:")) return list.range(format == "+L");
  const Index size = parse_count(format.substr(3)).value_or(0);
  return {list.place * size, (list.place + 1) * size};
}

/// A list is the text that JSON has for it.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the type is
Value value_of(const ArrowSchema& type, const ArrowCell& cell, const std::string& column) {
  if (cell.array == nullptr) return {};
  const std::string_view format = type.format;
  if (type.dictionary != nullptr)
    return value_of(*type.dictionary,
                    ArrowCell::at(cell.array->dictionary, cell.integer(format[0])), column);
  if (const std::optional<Value> value = cell.value(format)) return *value;
  if (!is_arrow_list(format))
    fail<DataError>("column ", quoted_text(column), ": cells of the Arrow type ",
                    quoted_text(format),
                    " cannot be read; convert the column, or leave it out of the table");
  std::string text;
  for (auto [index, end] = items_in(cell, format); index < end; ++index) {
    const ArrowSchema& inner = *type.children[0];
    const Value item = value_of(inner, ArrowCell::at(cell.array->children[0], index), column);
    const std::string quote = ArrowCell::is_string(inner.format) ? "\"" : "";
    text += text.empty() ? "" : ", ";
    text += item.is_gap() ? "null" : concat(quote, item.text(), quote);
  }
  return {'[' + text + ']', std::nullopt};
}

DataFrame::Column column_of(const ArrowSchema& type, const ArrowCells& cells,
                            const std::string& name) {
  const std::string_view format = type.format;
  const bool are_strings = ArrowCell::is_string(format);
  DataFrame::Column column;
  column.is_nominal = type.dictionary != nullptr;
  if (!are_strings && !column.is_nominal) column.marks = DataFrame::Column::Marks::settled;
  column.reserve(std::ssize(cells));
  const char letter = format.size() == 1 && !column.is_nominal ? format[0] : ' ';
  const bool are_whole = std::string_view("cCsSiIl").find(letter) != std::string_view::npos;
  constexpr Index exact = 1'000'000'000'000'000;  // Below it, a `Value` is a double.
  for (const ArrowCell& cell : cells) {
    const Index whole = are_whole && cell.array != nullptr ? cell.integer(letter) : exact;
    if (whole > -exact && whole < exact) {
      column.push_number(static_cast<double>(whole));
    } else if (cell.array != nullptr && (letter == 'g' || letter == 'f')) {
      column.push_number(letter == 'g' ? cell.item<double>() : cell.item<float>());
    } else if (cell.array != nullptr && are_strings) {
      column.push_text(cell.bytes(format), true);
    } else {
      column.push_back(value_of(type, cell, name));
    }
  }
  return column;
}

/// The length of the lists, if they are long vectors of numbers; else 0. Short ones go by their
/// text, since the same column may be text to a model.
Index length_of_vectors(const ArrowSchema& type, const ArrowCells& cells) {
  if (!is_arrow_list(type.format) || type.children[0]->dictionary != nullptr ||
      std::string_view(type.children[0]->format).find_first_not_of("cCsSiIlLefg") !=
          std::string_view::npos)
    return 0;
  Index length = 0;
  for (const ArrowCell& cell : cells) {
    if (cell.array == nullptr) continue;
    const auto [first, end] = items_in(cell, type.format);
    if (length > 0 && end - first != length) return 0;
    length = end - first;
  }
  return length > longest_list ? length : 0;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the type is
void add_columns(DataFrame& table, const std::string& name, const ArrowSchema& type,
                 const ArrowCells& cells) {
  const bool is_struct = std::string_view(type.format) == "+s";
  const Index parts = is_struct ? type.n_children : length_of_vectors(type, cells);
  if (!is_struct && parts == 0) table.add(name, column_of(type, cells, name));
  check_matrix_fits<double>(std::ssize(cells), parts, "the table");
  ArrowCells inner(parts > 0 ? cells.size() : 0);
  for (Index part = 0; part < parts; ++part) {
    const Index child = is_struct ? part : 0;
    for (std::size_t row = 0; row < cells.size(); ++row) {
      const ArrowCell& cell = cells[row];
      if (cell.array == nullptr) continue;
      const Index index = is_struct ? cell.place : items_in(cell, type.format).first + part;
      inner[row] = ArrowCell::at(cell.array->children[child], index);
    }
    const ArrowSchema& field = *type.children[child];
    const std::string own = field.name != nullptr ? field.name : "";
    const std::string outer = name.empty() ? "" : name + '.';
    add_columns(table,
                is_struct ? outer + (own.empty() ? concat("column ", part + 1) : own)
                          : item_name(name, part),
                field, inner);
  }
}

DataFrame table_of_batches(const ArrowSchema& schema,
                           const std::vector<const ArrowArray*>& batches) {
  if (schema.format == nullptr || std::string_view(schema.format) != "+s")
    fail<DataError>("the Arrow data is no table or record batch");
  ArrowCells rows;
  for (const ArrowArray* const batch : batches) {
    if (batch->n_children != schema.n_children)
      fail<DataError>("the Arrow batch has ", batch->n_children, " columns, and its schema ",
                      schema.n_children);
    for (Index row = 0; row < batch->length; ++row) rows.push_back(ArrowCell::at(batch, row));
  }
  DataFrame table;
  add_columns(table, "", schema, rows);
  return table;
}

}  // namespace
}  // namespace detail

DataFrame from_arrow(const ArrowSchema& schema, const ArrowArray& batch) {
  return detail::table_of_batches(schema, {&batch});
}

DataFrame from_arrow(ArrowArrayStream& stream) {
  if (stream.release == nullptr) detail::fail<DataError>("the Arrow stream has been released");
  const auto check = [&](int error) {
    if (error == 0) return;
    const char* const cause = stream.get_last_error(&stream);
    detail::fail<DataError>("the Arrow stream failed: ",
                            cause != nullptr ? cause : "it gives no cause");
  };
  detail::Released<ArrowSchema> schema;
  check(stream.get_schema(&stream, &schema));
  std::deque<detail::Released<ArrowArray>> held;
  std::vector<const ArrowArray*> batches;
  while (true) {
    check(stream.get_next(&stream, &held.emplace_back()));
    if (held.back().release == nullptr) return detail::table_of_batches(schema, batches);
    batches.push_back(&held.back());
  }
}

}  // namespace mensura
