#pragma once

#include <cstdint>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <mensura/core/concepts.hpp>
#include <mensura/data/labels.hpp>
#include <mensura/table/value.hpp>

namespace mensura {

/// A table in memory: named columns of numbers, text and gaps, in any mixture. Every file and
/// every frame becomes one. It holds the cells as they came, and a `Schema` says what they mean. A
/// number takes 8 bytes, and a text 16 more than its own. Copies share their columns.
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

    /// How far the marks in the numbers of its texts are understood.
    enum class Marks : std::uint8_t {
      unread,    ///< Only plain numbers with a decimal point have been read.
      doubtful,  ///< Some cells may hold thousands or fractions, and have no number yet.
      settled,
    };
    Marks marks = Marks::unread;  ///< See the type.
    std::optional<char> decimal;  ///< The decimal mark that its texts were found to have.

    /// Adds a cell.
    void push_back(const Value& value);
    /// Adds the cell `Value(text)`, or else `Value::verbatim(text)`.
    void push_text(std::string_view text, bool is_verbatim);
    /// Adds a number. NaN is a gap.
    void push_number(double number) {
      detail::is_finite(number) ? numbers_.push_back(number) : push_back(number);
    }
    /// Makes room for so many cells.
    void reserve(Index cells) { numbers_.reserve(cells); }

    /// The count of cells.
    [[nodiscard]] Index size() const { return std::ssize(numbers_); }
    /// The cell in a row.
    [[nodiscard]] Value operator[](Index row) const;

    /// The number that a cell is or spells, if any.
    [[nodiscard]] std::optional<double> number(Index row) const {
      return numbers_[row] == no_number ? std::nullopt : std::optional(numbers_[row]);
    }
    /// Says which number a cell's text spells.
    void set_number(Index row, std::optional<double> number) {
      numbers_[row] = number.value_or(no_number);
    }

    /// Whether any cell has a `written` text.
    [[nodiscard]] bool has_text() const { return !ends_.empty(); }
    /// A cell's text, also if that marks a gap. Empty where its number says all.
    [[nodiscard]] std::string_view written(Index row) const {
      if (row >= std::ssize(ends_)) return {};
      const std::size_t start = row > 0 ? ends_[row - 1].end : 0;
      return {texts_.data() + start, ends_[row].end - start};
    }
    /// Whether a cell was given as a string, or in quotes.
    [[nodiscard]] bool is_verbatim(Index row) const {
      return row < std::ssize(ends_) && ends_[row].is_verbatim != 0;
    }

   private:
    friend DataFrame;

    /// Not NaN, which -ffast-math does not honour. As a cell, too, it stands for a gap.
    static constexpr double no_number = -detail::largest<double>;

    struct TextEnd {
      std::uint64_t end : 63;
      std::uint64_t is_verbatim : 1;
    };

    void push(std::string_view text, std::optional<double> number, bool is_verbatim);

    std::vector<double> numbers_;
    std::string texts_;          // One after another.
    std::vector<TextEnd> ends_;  // It stops at the last cell that has a text.
    bool is_written_ = false;    // Whether the numbers came as text.
  };

  /// False if its columns go by place, whatever they are called.
  bool has_header = true;
  /// Whether it is a file's, which may have other columns than a model knows.
  bool is_file = false;
  /// Whether its rows were records, which may leave out the name of a gap.
  bool is_from_records = false;

  DataFrame() = default;

  /// From a matrix in which NaN is a gap. Without `names`, its columns are "column 1" and so on,
  /// and an encoder takes them in order. Throws DataError if the count of names is wrong.
  template <DenseRows X>
  explicit DataFrame(const X& matrix, const std::vector<std::string>& names = {})
      : has_header(!names.empty()) {
    if (has_header && std::ssize(names) != matrix.cols())
      detail::fail<DataError>("names: has ", names.size(), " for ", matrix.cols(), " columns");
    const auto& values = matrix.derived().eval();
    for (Index j = 0; j < values.cols(); ++j) {
      Column column;
      for (Index i = 0; i < values.rows(); ++i) column.push_number(values(i, j));
      add(has_header ? names[j] : detail::concat("column ", j + 1), std::move(column));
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

  /// Puts `column` in the place of the one of that name. Throws DataError unless that is as long.
  void replace(const std::string& name, Column column);

  /// Adds rows, whose columns go by name if both have names. Throws DataError if one is not there.
  void append(const DataFrame& more);

  /// Errors then name this file, and a row by its entry in `lines`, if there are any.
  void set_source(std::string name, std::vector<Index> lines = {}) {
    source_ = std::move(name);
    are_lines_ = !lines.empty();
    lines_ = std::make_shared<const std::vector<Index>>(std::move(lines));
  }

  /// The count of rows.
  [[nodiscard]] Index rows() const { return columns_.empty() ? 0 : columns_[0]->size(); }
  /// The count of columns.
  [[nodiscard]] Index cols() const { return std::ssize(columns_); }
  /// False for a table from a matrix without names, whose columns go by place.
  [[nodiscard]] bool has_names() const { return has_header; }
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
    return *columns_[place_of(name)];
  }
  MENSURA_COPY_IF_TEMPORARY(column)

  /// Throws DataError for a row out of range.
  [[nodiscard]] Record record(Index row) const;

  /// A copy of `rows`, in that order. Throws DataError for a row out of range.
  [[nodiscard]] DataFrame select(std::span<const Index> rows) const;

  /// These columns, under their `new_names` if there are any. Throws DataError if one is not there.
  [[nodiscard]] DataFrame with_columns(const std::vector<std::string>& names,
                                       const std::vector<std::string>& new_names = {}) const;

  /// Where `row` came from, for a message.
  [[nodiscard]] std::string place(Index row) const;
  /// Its line in the file, or else its number before any `select`.
  [[nodiscard]] Index line(Index row) const;

 private:
  [[nodiscard]] Index place_of(const std::string& name) const;
  [[nodiscard]] DataFrame without_columns() const;
  void add_shared(const std::string& name, std::shared_ptr<const Column> column);

  Labels names_;
  std::vector<std::shared_ptr<const Column>> columns_;
  std::string source_ = "table";
  std::shared_ptr<const std::vector<Index>> lines_;  // Or each row's number before any `select`.
  bool are_lines_ = false;
};

}  // namespace mensura
