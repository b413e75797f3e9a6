#pragma once

#include <mensura/core/labels.hpp>
#include <mensura/io/csv_layout.hpp>
#include <mensura/io/file.hpp>
#include <mensura/io/unicode.hpp>

namespace mensura {

/// What is left empty is worked out from the file.
struct CsvOptions {
  /// The label column's name. Automatic: the one called `label` or `class`, else the last.
  std::optional<std::string> label{};
  /// ' ' stands for any run of blanks.
  std::optional<char> separator{};
  std::optional<bool> header{};
  /// Columns that are no features, such as names or remarks.
  std::vector<std::string> ignore{};
};

/// A delimited text file, cut into cells. Every error is a FileError that names the file, and the
/// line and column where there is one.
class Table {
 public:
  /// Reads a file of up to an eighth of the memory that the process may use.
  MENSURA_LAZY
  explicit Table(const std::filesystem::path& path, const CsvOptions& options = {})
      : Table(detail::read_file(path, detail::available_memory().bytes / 8), path.string(),
              options) {}

  /// From the bytes of a file; `name` appears in errors.
  MENSURA_LAZY
  static Table parse(std::string bytes, std::string name, const CsvOptions& options = {}) {
    return {std::move(bytes), std::move(name), options};
  }

  [[nodiscard]] Index rows() const { return layout_.end_row - layout_.first_row; }
  [[nodiscard]] bool has_header() const { return layout_.header.has_value(); }

  /// Without a header they are "column 1" and so on. An unnamed index column is not among them.
  [[nodiscard]] const std::vector<std::string>& columns() const { return names_; }

  /// The column that `CsvOptions::label` names or stands for.
  [[nodiscard]] const std::string& label_column() const {
    if (label_) return names_[find(*label_)];
    for (const char* const usual : {"label", "class"}) {
      for (const std::string& name : names_) {
        if (detail::lower_case(name) == usual) return name;
      }
    }
    return names_.back();
  }

  /// All columns but the label column.
  [[nodiscard]] std::vector<std::string> feature_columns() const {
    std::vector<std::string> features = names_;
    std::erase(features, label_column());
    return features;
  }

  /// The columns named, in that order. A cell that is no finite number is an error.
  template <Real S>
  [[nodiscard]] Matrix<S> numbers(std::span<const std::string> columns) const {
    std::vector<Index> found;
    for (const std::string& column : columns) found.push_back(find(column));
    const char decimal_mark = find_decimal_mark(found);
    detail::check_matrix_fits<S>(rows(), std::ssize(found), name_);
    Matrix<S> values(rows(), std::ssize(found));
    for (Index i = 0; i < rows(); ++i) {
      for (Index j = 0; j < values.cols(); ++j) {
        const std::optional<double> value = detail::parse_number(cell(i, found[j]), decimal_mark);
        if (!value) refuse(i, found[j], "a finite number");
        if (std::abs(*value) > detail::largest<S>) refuse(i, found[j], "within the range of float");
        values(i, j) = static_cast<S>(*value);
      }
    }
    return values;
  }

  /// One column as text. An empty cell is an error.
  [[nodiscard]] Labels labels(const std::string& column) const {
    const Index j = find(column);
    Labels labels;
    for (Index i = 0; i < rows(); ++i) {
      if (cell(i, j).empty()) refuse(i, j, "a label");
      labels.push_back(unguarded(cell(i, j)));
    }
    return labels;
  }

 private:
  MENSURA_LAZY
  Table(std::string bytes, std::string name, const CsvOptions& options)
      : name_(std::move(name)), label_(options.label) {
    const std::string text = detail::decode_text(std::move(bytes), name_);
    separator_ = options.separator ? *options.separator : detail::find_separator(text);
    records_ = detail::Records(text, separator_, std::numeric_limits<Index>::max());
    if (const auto line = records_.unclosed_quote()) {
      detail::fail<FileError>(name_, ", line ", *line, ": a quote opens here and is never closed");
    }
    layout_ = detail::find_layout(records_, options.header, name_);
    if (rows() == 0) detail::fail<FileError>(name_, ": has a header but no rows");
    if (layout_.width > detail::most_columns)
      detail::fail<FileError>(name_, ": has more than ", detail::most_columns, " columns");
    name_columns(options.ignore);
    check_widths();
  }

  /// Takes off the apostrophe that `csv_cell` puts before a formula.
  static std::string_view unguarded(std::string_view text) {
    return text.substr(text.starts_with('\'') && detail::looks_like_formula(text) ? 1 : 0);
  }

  MENSURA_LAZY
  void name_columns(const std::vector<std::string>& ignored) {
    const Index unnamed = layout_.header ? layout_.width - records_.width(*layout_.header) : 0;
    for (Index j = std::max<Index>(unnamed, 0); j < layout_.width; ++j) {
      std::string_view given =
          layout_.header ? unguarded(records_.cell(*layout_.header, j - unnamed)) : "";
      if (j == 0 && given.starts_with("# ")) given.remove_prefix(2);  // As numpy.savetxt writes it.
      const bool is_index = layout_.header && names_.empty() && j + 1 < layout_.width &&
                            (given.empty() || given.starts_with("Unnamed: 0"));
      if (is_index || (given.empty() && is_blank(j))) continue;
      const std::string name =
          given.empty() ? detail::concat("column ", j + 1) : std::string(given);
      if (std::ranges::count(ignored, name) > 0) continue;
      names_.push_back(name);
      positions_.push_back(j);
      if (!place_of_.emplace(names_.back(), std::ssize(names_) - 1).second) {
        detail::fail<FileError>(name_, ": two columns are called \"", names_.back(), '"');
      }
    }
    if (names_.empty()) detail::fail<FileError>(name_, ": has no columns with values");
  }

  [[nodiscard]] bool is_blank(Index position) const {
    Index r = layout_.first_row;
    while (r < layout_.end_row && records_.cell(r, position).empty()) ++r;
    return r == layout_.end_row;
  }

  MENSURA_LAZY
  void check_widths() const {
    for (Index r = layout_.first_row; r < layout_.end_row; ++r) {
      const Index width = records_.width(r);
      const auto missing = std::ranges::lower_bound(positions_, width);
      if (missing != positions_.end()) {
        detail::fail<FileError>(name_, ", line ", records_.line(r), ": has ", width, " of ",
                                layout_.width, " cells; it ends before column \"",
                                names_[missing - positions_.begin()], '"');
      }
      for (Index j = layout_.width; j < width; ++j) {
        if (records_.cell(r, j).empty()) continue;
        detail::fail<FileError>(name_, ", line ", records_.line(r), ": has ", width,
                                " cells and not ", layout_.width, "; it goes on after column \"",
                                names_.back(), '"');
      }
    }
  }

  [[nodiscard]] Index find(const std::string& column) const {
    const auto entry = place_of_.find(column);
    if (entry == place_of_.end()) detail::fail<FileError>(name_, ": has no column \"", column, '"');
    return entry->second;
  }

  [[nodiscard]] std::string_view cell(Index row, Index column) const {
    return records_.cell(layout_.first_row + row, positions_[column]);
  }

  /// The first mark in these columns. Between commas only a point counts, since a quoted "1,234"
  /// is more likely to mean thousands.
  [[nodiscard]] char find_decimal_mark(const std::vector<Index>& columns) const {
    for (Index i = 0; i < rows() && separator_ != ','; ++i) {
      for (const Index j : columns) {
        const std::size_t mark = cell(i, j).find_first_of(".,");
        if (mark != std::string_view::npos) return cell(i, j)[mark];
      }
    }
    return '.';
  }

  [[noreturn]] void refuse(Index row, Index column, const char* wanted) const {
    std::string shown(cell(row, column).substr(0, 40));
    for (char& c : shown) c = static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    detail::fail<FileError>(
        name_, ", line ", records_.line(layout_.first_row + row), ", column \"", names_[column],
        "\": ", shown.empty() ? "an empty cell" : '"' + shown + '"', " is not ", wanted);
  }

  std::string name_;
  std::optional<std::string> label_;
  char separator_ = ',';
  detail::Records records_;
  detail::CsvLayout layout_;
  std::vector<std::string> names_;
  std::vector<Index> positions_;  // Of each named column among a record's cells.
  std::map<std::string, Index> place_of_;
};

}  // namespace mensura
