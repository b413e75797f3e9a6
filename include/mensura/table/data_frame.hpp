#pragma once

#include <cstdint>
#include <ranges>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <mensura/core/concepts.hpp>
#include <mensura/data/labels.hpp>
#include <mensura/table/value.hpp>

namespace mensura {

/// A table in memory: named columns of numbers, text and gaps, in any mixture. A number takes 8
/// bytes; a column with text takes 4 more a cell, and each distinct text once.
class DataFrame {
 public:
  /// The cells of one column.
  class Column {
   public:
    /// Whoever made the table says that these are categories, even if they are numbers.
    bool is_nominal = false;
    /// They may also say whether 03/04/2026 is in April,
    std::optional<bool> day_first;
    /// or give a pattern for the dates, such as "dd/MM/yyyy", in the letters of Java and ARFF.
    std::string date_pattern;

    /// Adds a cell.
    void push_back(const Value& value) {
      if (!value.text_.empty()) {
        codes_.resize(numbers_.size(), -1);
        codes_.push_back(texts_.add_class(value.text_));
      }
      numbers_.push_back(value.number_.value_or(no_number));
    }

    /// The count of cells.
    [[nodiscard]] Index size() const { return std::ssize(numbers_); }

    /// The cell in a row.
    [[nodiscard]] Value operator[](Index row) const {
      Value value;
      if (numbers_[row] != no_number) value.number_ = numbers_[row];
      if (row < std::ssize(codes_) && codes_[row] >= 0) value.text_ = texts_.classes()[codes_[row]];
      return value;
    }

   private:
    /// Not NaN, which -ffast-math does not honour. As a cell, too, it stands for a gap.
    static constexpr double no_number = -detail::largest<double>;

    std::vector<double> numbers_;
    std::vector<Labels::Code> codes_;  // Among the texts, or -1. It ends at the last text.
    Labels texts_;
  };

  DataFrame() = default;

  /// From a matrix in which NaN is a gap. Without `names`, its columns are "column 1" and so on,
  /// and an encoder takes them in order. Throws DataError if the count of names is wrong.
  template <DenseRows X>
  explicit DataFrame(const X& matrix, const std::vector<std::string>& names = {})
      : has_names_(!names.empty()) {
    if (has_names_ && std::ssize(names) != matrix.cols())
      detail::fail<DataError>("names: has ", names.size(), " for ", matrix.cols(), " columns");
    const auto& values = matrix.derived().eval();
    for (Index j = 0; j < values.cols(); ++j) {
      Column column;
      for (Index i = 0; i < values.rows(); ++i) column.push_back(values(i, j));
      add(has_names_ ? names[j] : detail::concat("column ", j + 1), std::move(column));
    }
  }

  /// A row for each record. A name that some lack is a gap in those.
  static DataFrame from_records(std::span<const Record> records);

  /// Adds a column. Throws DataError if its name is taken, or its length is not the others'.
  DataFrame& add(const std::string& name, Column column);

  /// The same from numbers, strings, optionals of those, or `Value`s.
  template <std::ranges::input_range Range = std::initializer_list<Value>>
    requires std::convertible_to<std::ranges::range_value_t<Range>, Value>
  DataFrame& add(const std::string& name, const Range& values) {
    Column column;
    for (const auto& value : values)  // The cast is for the proxies of a vector<bool>.
      column.push_back(static_cast<std::ranges::range_value_t<Range>>(value));
    return add(name, std::move(column));
  }

  /// Adds rows, whose columns go by name if both have names. Throws DataError if one is not there.
  void append(const DataFrame& more);

  /// Errors then name this file, and a row by its entry in `lines`, if there are any.
  void set_source(std::string name, std::vector<Index> lines = {}) {
    source_ = std::move(name);
    lines_ = std::move(lines);
  }

  /// The count of rows.
  [[nodiscard]] Index rows() const { return columns_.empty() ? 0 : columns_[0].size(); }
  /// The count of columns.
  [[nodiscard]] Index cols() const { return std::ssize(columns_); }
  /// False for a table from a matrix without names, whose columns go by place.
  [[nodiscard]] bool has_names() const { return has_names_; }
  /// The columns' names, in order.
  [[nodiscard]] const std::vector<std::string>& names() const& { return names_.classes(); }
  MENSURA_COPY_IF_TEMPORARY(names)
  /// The place of the column `name`, if there is one.
  [[nodiscard]] std::optional<Index> find(const std::string& name) const {
    return names_.find(name);
  }
  /// What errors call this table.
  [[nodiscard]] const std::string& source() const& { return source_; }
  MENSURA_COPY_IF_TEMPORARY(source)

  /// Throws DataError if there is no such column.
  [[nodiscard]] const Column& column(const std::string& name) const& {
    const std::optional<Index> place = find(name);
    if (!place) detail::fail<DataError>(source_, ": has no column \"", name, '"');
    return columns_[*place];
  }
  MENSURA_COPY_IF_TEMPORARY(column)

  /// Throws DataError for a row out of range.
  [[nodiscard]] Record record(Index row) const;

  /// A copy of `rows`, in that order. Throws DataError for a row out of range.
  [[nodiscard]] DataFrame select(std::span<const Index> rows) const;

  /// A copy of these columns. Throws DataError if one is not there.
  [[nodiscard]] DataFrame with_columns(const std::vector<std::string>& names) const;

  /// Where `row` came from, for a message.
  [[nodiscard]] std::string place(Index row) const;

 private:
  [[nodiscard]] Index first_row(Index row) const {
    return first_rows_.empty() ? row : first_rows_[row];
  }

  bool has_names_ = true;
  Labels names_;
  std::vector<Column> columns_;
  std::string source_ = "table";
  std::vector<Index> lines_;
  std::vector<Index> first_rows_;  // Each row's number before any `select`.
};

}  // namespace mensura
