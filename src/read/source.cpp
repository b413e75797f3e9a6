#include "source.hpp"

#include <mensura/core/random.hpp>
#include <mensura/data/file_rows.hpp>

#include "../table/label_choice.hpp"
#include "../table/vector_cells.hpp"

namespace mensura::detail {
namespace {

/// Rows of one precision as a `RowSource` of the other, so that no copy of them all is made.
template <Real S, Real From>
struct CastRows {
  using Scalar = S;

  Rows<From> source;

  [[nodiscard]] Index rows() const { return source.rows(); }
  [[nodiscard]] Index cols() const { return source.cols(); }

  void read(Index first, View<S> out) const {
    std::vector<Index> indices(out.rows());
    std::iota(indices.begin(), indices.end(), first);
    gather(indices, out);
  }

  void gather(std::span<const Index> indices, View<S> out) const {
    const Matrix<From> given = source.with_gaps().gather(indices);
    for (Index i = 0; i < out.rows(); ++i) std::ranges::copy(row_span(given, i), &out(i, 0));
  }
};

template <Real S, class X>
Rows<S> held(X rows, std::string_view name) {
  return FileRows<S>(std::make_shared<const X>(std::move(rows)), std::string(name)).held();
}

template <Real S, Real From>
Rows<S> in_precision(const SparseBlock<From>& sparse, std::string_view name) {
  SparseBlock<S> block = sparse.template cast<S>();
  block.check_finite(name);
  return held<S>(Points<S>(std::move(block)), name);
}

template <Real S, Real From>
Rows<S> in_precision(const Rows<From>& rows) {
  if constexpr (std::same_as<S, From>) {
    return rows;
  } else {
    return rows.is_sparse() ? in_precision<S>(*rows.sparse(), rows.name())
                            : held<S>(CastRows<S, From>{rows}, rows.name());
  }
}

bool has_fractions(const DataFrame::Column& column) {
  return std::ranges::any_of(first_indices(column.size()), [&](Index row) {
    const double number = column.number(row).value_or(0);
    return number != std::floor(number);
  });
}

}  // namespace

Index Source::rows() const {
  if (floats || doubles) return floats ? floats->rows() : doubles->rows();
  return array ? array->rows() : cells.rows();
}

Index Source::array_columns() const {
  if (floats || doubles) return floats ? floats->cols() : doubles->cols();
  return array ? array->cols() : 0;
}

bool Source::is_sparse() const {
  if (floats || doubles) return floats ? floats->is_sparse() : doubles->is_sparse();
  return array && array->sparse() &&
         is_worth_keeping_sparse(rows(), array->cols(), entries().nonzeros());
}

const SparseBlock<double>& Source::entries() const {
  static const SparseBlock<double> none;
  if (!array) return none;
  const std::optional<SparseBlock<double>>& held = array->sparse();
  return held ? *held : none;
}

bool Source::is_raw_table() const {
  const auto has_text = [&](const std::string& name) { return cells.column(name).has_text(); };
  return !has_array() && named().format != FileFormat::word_vectors &&
         (is_file() || cells.has_header || std::ranges::any_of(cells.names(), has_text));
}

std::vector<std::string> Source::columns() const {
  std::vector<std::string> names = cells.names();
  std::erase_if(names, [&](const std::string& name) {
    return is_among(vectors, name) || is_among(tag_columns, name);
  });
  return names;
}

std::vector<std::string> Source::open_columns() const {
  std::vector<std::string> names = columns();
  std::erase_if(names, [&](const std::string& name) {
    return name == named().id || is_among(named().ignore, name);
  });
  return names;
}

DataFrame Source::with_columns(const std::vector<std::string>& names) const {
  if (!header_doubt.empty()) fail<FileError>(header_doubt);
  std::string missing;
  std::vector<std::string> in_array;
  for (const std::string& name : names) {
    if (!has(name)) missing += (missing.empty() ? "" : ", ") + quoted_text(name);
    if (!cells.find(name)) in_array.push_back(name);
  }
  if (!missing.empty()) refuse("has no column ", missing);
  return (in_array.empty() ? cells : with_array_columns(in_array).as_table().cells)
      .with_columns(names);
}

template <Real S>
Rows<S> Source::numbers() const {
  if (!array) return floats ? in_precision<S>(*floats) : in_precision<S>(*doubles);
  return is_sparse() ? in_precision<S>(entries(), name()) : held<S>(ArrayRows<S>(array), name());
}

template Rows<float> Source::numbers() const;
template Rows<double> Source::numbers() const;

Source Source::as_table() const {
  if (!has_array()) return *this;
  Source table = *this;
  table.cells = frame_of(array ? held<double>(ArrayRows<double>(array), name()) : numbers<double>(),
                         array_names ? array_names->classes() : std::vector<std::string>());
  table.cells.is_file = is_file();
  for (const std::string& name : cells.names()) table.cells.add(name, cells.column(name));
  table.array = {};
  table.floats = {};
  table.doubles = {};
  table.array_names = {};
  return table;
}

Source Source::with_array_columns(const std::vector<std::string>& names) const {
  if (names == array_names->classes()) return *this;
  const auto wanted = std::make_shared<const Labels>(names);
  std::vector<Index> places;
  for (const std::string& name : array_names->classes())
    places.push_back(wanted->find(name).value_or(-1));
  SparseBlock<double> block(std::ssize(names));
  for (Index row = 0; row < array->rows(); ++row, block.end_row()) {
    for (const auto [column, value] : entries().row(row)) {
      if (places[column] >= 0) block.add(places[column], value);
    }
  }
  Source some = *this;
  some.array = std::make_shared<const ArrayFile>(InputFile::from_bytes("", name()), block.sorted());
  some.array_names = wanted;
  return some;
}

Source Source::with_roles(const CsvOptions& more) && {
  CsvOptions& roles = report.layout;
  std::ranges::copy(more.unlabelled, std::back_inserter(roles.unlabelled));
  if (more.label) roles.label = more.label;
  if (more.id) roles.id = more.id;
  std::vector<std::string> names = more.ignore;
  for (const std::optional<std::string>& name : {more.label, more.id}) {
    if (name) std::erase(roles.ignore, names.emplace_back(*name));
  }
  for (const std::string& name : more.ignore) {
    if (!is_among(roles.ignore, name) && name != roles.label && name != roles.id)
      roles.ignore.push_back(name);
  }
  for (const std::string& name : names) {
    std::erase(vectors, name);
    if (cells.find(name)) continue;
    if (!has(name)) refuse("has no column ", quoted_text(name));
    cells.add(name, with_columns({name}).column(name));
    std::vector<std::string> rest = array_names->classes();
    std::erase(rest, name);
    *this = with_array_columns(rest);
  }
  return std::move(*this);
}

void Source::lay_out_cells(bool begins_unnamed) {
  CsvOptions& roles = report.layout;
  std::vector<std::string> given = roles.ignore;
  given.insert(given.end(), {roles.label.value_or(""), roles.id.value_or("")});
  const auto has_classes = [&](const std::string& name) {
    return holds_classes(names_in(cells.column(name)), 4096);
  };
  const std::vector<std::string>& names = cells.names();
  for (Index j = 0; cells.has_header && j + 1 < cells.cols(); ++j) {
    const std::string& name = names[j];
    const bool is_unnamed =
        (j == 0 && (begins_unnamed || name.empty())) || name.starts_with("Unnamed: 0");
    if (!is_unnamed) break;
    if (is_among(given, name) || cells.rows() == 0) continue;
    if (has_fractions(cells.column(name)))
      refuse(
          "column ", quoted_text(name),
          " has no name, like an index column, but it holds fractions; name it in the table, or in "
          "the ignore option");
    if (cells.column(name).number(0) || !has_classes(name)) {
      roles.ignore.push_back(name);
    } else if (!column_called_label(names) && cells.column(names.back()).number(0) &&
               !has_classes(names.back())) {
      usual_label = name;
    }
  }
  vectors = reading([&] { return spread_vectors(cells, given); });
}

std::pair<std::vector<Index>, Targets> known_targets(const Matrix<double>& values,
                                                     const std::string& source,
                                                     std::vector<Warning>& warnings) {
  std::vector<Index> rows = first_indices(values.rows());
  std::erase_if(
      rows, [&](Index row) { return std::ranges::any_of(row_span(values, row), is_nan<double>); });
  if (const Index missing = values.rows() - std::ssize(rows); missing > 0)
    warnings.push_back({Warning::Kind::unlabelled_rows, missing,
                        concat(source, ": rows whose target is missing: ", missing)});
  const Matrix<double> known = values(rows, Eigen::indexing::all);
  return {std::move(rows), Targets(known)};
}

Matrix<double> targets_in(const DataFrame& table, const ColumnSchema& column,
                          const GapMarks& marks) {
  const NumberReader read(table, column, marks);
  Matrix<double> values(table.rows(), 1);
  for (Index row = 0; row < table.rows(); ++row)
    values(row) = read(row).value_or(std::numeric_limits<double>::quiet_NaN());
  return values;
}

}  // namespace mensura::detail
