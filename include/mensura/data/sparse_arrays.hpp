#pragma once

#include <string>
#include <vector>

#include <mensura/core/bundle.hpp>
#include <mensura/data/sparse_block.hpp>

// Sparse rows in a bundle: NAME.columns and NAME.values have the entries of one row after another,
// and NAME.ends where each row's end.

namespace mensura::detail {

template <Real S>
void set_nonzeros(Bundle& bundle, const std::string& name, const SparseBlock<S>& rows) {
  std::vector<std::int64_t> columns;
  std::vector<S> values;
  std::vector<std::int64_t> ends;
  for (Index i = 0; i < rows.rows(); ++i) {
    for (const auto [column, value] : rows.row(i)) {
      columns.push_back(column);
      values.push_back(value);
    }
    ends.push_back(std::ssize(values));
  }
  bundle.set(name + ".columns", {{std::ssize(columns)}, std::move(columns)});
  bundle.set(name + ".values", {{std::ssize(values)}, std::move(values)});
  bundle.set(name + ".ends", {{std::ssize(ends)}, std::move(ends)});
}

/// Throws DataError unless the arrays are those of rows of this width.
template <Real S>
SparseBlock<S> nonzeros_in(const Bundle& bundle, const std::string& name, Index cols) {
  const std::vector<std::int64_t>& columns = bundle.integers(name + ".columns");
  const Matrix<S> values = columns.empty() ? Matrix<S>() : bundle.numbers<S>(name + ".values", 1);
  const auto require = [&](bool holds) {
    if (!holds)
      fail<DataError>("the arrays of \"", name, "\" are not sparse rows of ", cols, " columns");
  };
  require(values.size() == std::ssize(columns));
  SparseBlock<S> rows(cols);
  std::int64_t next = 0;
  for (const std::int64_t end : bundle.integers(name + ".ends")) {
    require(end >= next && end <= values.size());
    for (; next < end; ++next) {
      require(columns[next] >= 0 && columns[next] < cols);
      rows.add(columns[next], values(next));
    }
    rows.end_row();
  }
  require(next == values.size() && rows.is_sorted());
  return rows;
}

}  // namespace mensura::detail
