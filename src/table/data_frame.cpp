#include <mensura/table/data_frame.hpp>

namespace mensura {

DataFrame DataFrame::from_records(std::span<const Record> records) {
  Labels names;
  for (const Record& record : records) {
    for (const auto& entry : record) names.add_class(entry.first);
  }
  DataFrame frame;
  for (const std::string& name : names.classes()) {
    Column column;
    for (const Record& record : records)
      column.push_back(record.contains(name) ? record.at(name) : Value());
    frame.add(name, std::move(column));
  }
  return frame;
}

DataFrame& DataFrame::add(const std::string& name, Column column) {
  if (names_.find(name)) detail::fail<DataError>(source_, ": two columns are called \"", name, '"');
  if (!columns_.empty()) detail::check_one_per_row(column.size(), rows(), name);
  names_.add_class(name);
  columns_.push_back(std::move(column));
  return *this;
}

void DataFrame::append(const DataFrame& more) {
  const bool by_name = has_names_ && more.has_names_;
  if (!by_name && more.cols() != cols())
    detail::fail<DataError>(more.source_, ": has ", more.cols(), " columns, and ", source_, " has ",
                            cols());
  std::vector<Column> longer = columns_;
  for (Index j = 0; j < cols(); ++j) {
    const Column& cells = by_name ? more.column(names()[j]) : more.columns_[j];
    for (Index i = 0; i < cells.size(); ++i) longer[j].push_back(cells[i]);
  }
  columns_ = std::move(longer);
  lines_.clear();
  first_rows_.clear();
  source_ += " with " + more.source_;
}

Record DataFrame::record(Index row) const {
  detail::check_row_index(row, rows(), source_);
  Record values;
  for (Index j = 0; j < cols(); ++j) values[names()[j]] = columns_[j][row];
  return values;
}

DataFrame DataFrame::select(std::span<const Index> rows) const {
  DataFrame part;
  part.has_names_ = has_names_;
  part.source_ = source_;
  for (const Index row : rows) {
    detail::check_row_index(row, this->rows(), "DataFrame::select");
    if (row < std::ssize(lines_)) part.lines_.push_back(lines_[row]);
    part.first_rows_.push_back(first_row(row));
  }
  for (Index j = 0; j < cols(); ++j) {
    Column column;
    column.is_nominal = columns_[j].is_nominal;
    column.day_first = columns_[j].day_first;
    column.date_pattern = columns_[j].date_pattern;
    for (const Index row : rows) column.push_back(columns_[j][row]);
    part.add(names()[j], std::move(column));
  }
  return part;
}

DataFrame DataFrame::with_columns(const std::vector<std::string>& names) const {
  DataFrame part;
  std::tie(part.has_names_, part.source_, part.lines_, part.first_rows_) =
      std::tie(has_names_, source_, lines_, first_rows_);
  for (const std::string& name : names) part.add(name, column(name));
  return part;
}

std::string DataFrame::place(Index row) const {
  return row < std::ssize(lines_) ? detail::concat(source_, ", line ", lines_[row])
                                  : detail::concat(source_, ", row ", first_row(row));
}

}  // namespace mensura
