#include "read_cells.hpp"

#include <mensura/core/random.hpp>

#include "../table/decimal_marks.hpp"
#include "../table/label_choice.hpp"
#include "formula_guard.hpp"
#include "summary_rows.hpp"

namespace mensura::detail {
namespace {

/// One pass over the rows. It borrows the text.
class CellReader {
 public:
  explicit CellReader(const TextTable& text)
      : text_(&text),
        format_(text.layout.format.value_or(FileFormat::csv)),
        width_(std::ssize(text.names)) {
    if (width_ > most_columns)
      fail<FileError>(text.name, ": has more than ", most_columns, " columns");
    for (Index j = 0; j < width_; ++j) {
      const bool is_named = is_named_by_option(text.name_at(j));
      const bool is_in_array = text.has_array && !is_named && !text.declared.contains(j);
      places_.push_back(is_in_array ? ~array_names_.add_class(text.name_at(j))
                                    : std::ssize(columns_));
      if (is_in_array) continue;
      positions_.push_back(j);
      columns_.push_back(text.declared.contains(j) ? text.declared.at(j) : DataFrame::Column());
      columns_.back().day_first = text.layout.day_first;
    }
    array_ = SparseBlock<double>(array_names_.class_count());
    TextCursor at = text.body;
    for (TextRecord record; text.read_row(at, record);) {
      if (lines_.size() % rows_between_checks == rows_between_checks / 4) {
        text.workers.check_stop();
        make_room(at);
      }
      add(record);
    }
    if (lines_.empty())
      fail<FileError>(text.name,
                      text.layout.header == true ? ": has a header but no rows" : ": is empty");
  }

  Source take() && {
    Source source{{text_->name, text_->layout}};
    source.header_doubt = text_->header_doubt;
    source.is_header_a_comment = text_->is_header_a_comment;
    source.usual_label = text_->usual_label;
    source.may_end_in_tags = text_->may_end_in_tags;
    for (const Index j : text_->tags) source.tag_columns.push_back(text_->name_at(j));
    if (format_ == FileFormat::csv) source.report.layout.decimal = settle_csv_marks();
    source.cells = take_cells();
    if (format_ == FileFormat::csv) {
      leave_out_summary_rows(source);
      check_row_lengths(source);
    } else {
      source.cells = with_settled_marks(source.cells, {.given = text_->layout.decimal});
    }
    if (array_names_.class_count() > 0) {
      source.array = std::make_shared<const ArrayFile>(InputFile::from_bytes("", text_->name),
                                                       array_.sorted());
      source.array_names = std::make_shared<const Labels>(std::move(array_names_));
    }
    return source;
  }

 private:
  static constexpr std::size_t rows_between_checks = 4096;

  [[nodiscard]] bool is_named_by_option(const std::string& name) const {
    const CsvOptions& options = text_->layout;
    return name == options.label || name == options.id || is_among(options.ignore, name);
  }

  /// For as many rows as the rest of the text seems to have.
  void make_room(const TextCursor& at) {
    const auto all = static_cast<double>(text_->body.rest.size());
    const auto rows = static_cast<Index>(1.02 * static_cast<double>(lines_.size()) * all /
                                         (all - static_cast<double>(at.rest.size())));
    if (rows <= room_) return;
    room_ = rows + room_ / 4;
    check_matrix_fits<double>(2 * rows, std::ssize(columns_), text_->name);
    for (DataFrame::Column& column : columns_) column.reserve(room_);
  }

  void add(const TextRecord& record) {
    for (const Cell& cell : record.cells) {
      if (cell.position >= width_) {
        if (cell.text.empty()) continue;
        text_->refuse(
            record.line, "has ", record.cells.size(), " cells and not ", width_,
            "; it goes on after column ",
            text_->names.back().empty() ? concat(width_) : quoted_text(text_->names.back()));
      }
      const Index place = places_[cell.position];
      place >= 0 ? push(columns_[place], cell) : push_to_array(~place, cell, record.line);
    }
    array_.end_row();
    lines_.push_back(record.line);
    if (!text_->is_sparse && std::ssize(record.cells) >= width_) return;
    if (!text_->is_sparse) short_rows_.emplace(record.line, record.cells.size());
    for (DataFrame::Column& column : columns_) {
      if (column.size() < std::ssize(lines_))
        column.push_back(text_->is_sparse ? Value(0) : Value());
    }
  }

  void push(DataFrame::Column& column, const Cell& cell) const {
    const bool is_csv = format_ == FileFormat::csv;
    // A double may not hold a long whole number.
    const bool is_typed = !is_csv && !cell.is_quoted && format_ != FileFormat::libsvm &&
                          (cell.text.size() <= 15 || cell.text.find('.') != std::string_view::npos);
    if (const auto number = is_typed ? parse_number(cell.text) : std::nullopt) {
      column.push_number(*number);
    } else if (cell.text.empty()) {
      column.push_back({});
    } else {
      column.push_text(is_csv ? unguarded(cell.text) : cell.text, cell.is_quoted);
    }
  }

  void push_to_array(Index place, const Cell& cell, Index line) {
    const std::optional<double> number = parse_number(cell.text);
    if (!number)
      text_->refuse(line, quoted_text(cell.text.empty() ? "?" : cell.text), " in column ",
                    quoted_text(array_names_.classes()[place]), " is not a finite number");
    array_.add(place, *number);
  }

  /// The marks of labels and ids say nothing of the other columns.
  std::optional<char> settle_csv_marks() {
    const std::string label = text_->layout.label.value_or(
        column_called_label(text_->names).value_or(width_ > 1 ? text_->name_at(width_ - 1) : ""));
    std::vector<NamedColumn> all;
    for (Index j = 0; j < width_; ++j) {
      const std::string name = text_->name_at(j);
      all.push_back({name, &columns_[j], name != label && !is_named_by_option(name)});
    }
    return settle_marks(all, {text_->layout.decimal, text_->layout.separator.value_or(',')});
  }

  /// Without the columns that have neither a name nor a value.
  DataFrame take_cells() {
    DataFrame cells;
    cells.is_file = true;
    cells.has_header = text_->layout.header == true;
    cells.is_from_records = format_ == FileFormat::jsonl;
    cells.set_source(text_->name, std::move(lines_));
    for (std::size_t j = 0; j < columns_.size(); ++j) {
      DataFrame::Column& column = columns_[j];
      const std::string name = text_->name_at(positions_[j]);
      const auto has_number = [&](Index row) { return column.number(row).has_value(); };
      if (text_->names[positions_[j]].empty() && !column.has_text() &&
          std::ranges::none_of(first_indices(column.size()), has_number))
        continue;
      if (cells.find(name))
        fail<FileError>(text_->name, ": two columns are called ", quoted_text(name),
                        format_ == FileFormat::csv
                            ? "; if that line is a row, set the header option to no"
                            : "");
      cells.add(name, std::move(column));
    }
    if (cells.cols() == 0) fail<FileError>(text_->name, ": has no columns with values");
    return cells;
  }

  void leave_out_summary_rows(Source& source) {
    const std::vector<Index> summaries = summary_rows(source.cells);
    if (summaries.empty()) return;
    source.warn(Warning::Kind::left_out, std::ssize(summaries),
                concat("summary rows, from line ", source.cells.line(summaries[0]),
                       " on, which were left out: ", summaries.size()));
    for (const Index row : summaries) short_rows_.erase(source.cells.line(row));
    std::vector<Index> kept;
    std::ranges::set_difference(first_indices(source.cells.rows()), summaries,
                                std::back_inserter(kept));
    source.cells = source.cells.select(kept);
  }

  /// A row may only lack the cells of columns that are left out.
  void check_row_lengths(const Source& source) const {
    Index needed = width_;
    const auto is_left_out = [&](const std::string& name) {
      return !source.cells.find(name) || is_among(text_->layout.ignore, name);
    };
    while (needed > 0 && is_left_out(text_->name_at(needed - 1))) --needed;
    for (const auto& [line, cells] : short_rows_) {
      if (cells < needed)
        text_->refuse(line, "has ", cells, " of ", width_, " cells; it ends before column ",
                      quoted_text(text_->name_at(cells)));
    }
  }

  const TextTable* text_;
  FileFormat format_;
  Index width_;
  std::vector<DataFrame::Column> columns_;
  std::vector<Index> positions_;  // Of those, in the file.
  SparseBlock<double> array_;
  Labels array_names_;
  std::vector<Index>
      places_;  // Of each of the file's columns; the complement if it is in the array.
  std::vector<Index> lines_;
  std::map<Index, Index> short_rows_;  // Their counts of cells, by line.
  Index room_ = 0;
};

}  // namespace

Source read_cells(const TextTable& text) {
  Source source = CellReader(text).take();
  CsvOptions& named = source.report.layout;
  const auto is_unknown = [&](const std::string& name, const char* option) {
    if (source.has(name)) return false;
    source.warn(
        Warning::Kind::unknown_name, 1,
        concat("has no column ", quoted_text(name), ", which the ", option, " option names"));
    return true;
  };
  std::erase_if(named.ignore, [&](const std::string& name) { return is_unknown(name, "ignore"); });
  if (named.id && is_unknown(*named.id, "id")) named.id.reset();
  if (named.label) is_unknown(*named.label, "label");
  if (!source.has_array() && named.format != FileFormat::word_vectors)
    source.lay_out_cells(text.names[0].empty());
  return source;
}

}  // namespace mensura::detail
