#pragma once

#include <mensura/core/random.hpp>
#include <mensura/read/open_file.hpp>

// What the files have in common whose cells name rows of another, by their number or their id.

namespace mensura::detail {

/// For each id, its row. Throws FileError for one that no row has, or several.
class RowFinder {
 public:
  RowFinder(Labels ids, std::string file)
      : ids_(std::move(ids)), file_(std::move(file)), rows_(ids_.rows_by_class()) {}

  [[nodiscard]] const Labels& ids() const { return ids_; }

  [[nodiscard]] bool has(std::string_view id) const {
    return ids_.find(std::string(id)).has_value();
  }

  /// Whether `cells` are ids. They are row numbers if none of them is an id and all are numbers.
  [[nodiscard]] bool are_ids(const Labels& cells) const {
    return ids_.size() > 0 && std::ranges::any_of(cells.classes(), [&](const std::string& text) {
             return ids_.find(text) || !parse_number(text);
           });
  }

  [[nodiscard]] Index row_of(const std::string& id, const std::string& asker) const {
    const std::optional<Index> code = ids_.find(id);
    if (code && rows_[*code].size() == 1) return rows_[*code][0];
    fail<FileError>(asker, ": ", code ? "several rows" : "no row", " of ", file_,
                    code ? " have" : " has", " the id ", quoted_text(id));
  }

 private:
  Labels ids_;
  std::string file_;
  std::vector<std::vector<Index>> rows_;
};

/// A table or an array of such cells.
struct RowList : OpenFile {
  /// `settle_header` may decide on the first line, given that line and the next.
  RowList(const InputFile& file, CsvOptions options,
          const std::function<void(TextTable&, const SampledRecord&, const SampledRecord&)>&
              settle_header) {
    const auto prepare = [&](TextTable& text) {
      std::optional<char>& separator = text.layout.separator;
      if (!separator) {
        separator = find_separator(text.body, text.layout.quoting);
        if (CsvSample(text.body, {*separator}).width == 1)
          separator = ' ';  // Ids show no sign of it.
      }
      const CsvSample sample(text.body, {*separator});
      if (!text.layout.header && sample.size > 0 && sample.records[0].width() == sample.width)
        settle_header(text, sample.records[0], sample.records[1]);
    };
    options.id.reset();
    options.format = recognise_binary(file, options).value_or(FileFormat::csv);
    OpenFile::operator=(open_file(file, options, {.prepare = prepare}));
    if (array) values = numbers_in<double>(*this);
    places = table ? table->positions : first_indices(values.cols());
  }

  [[nodiscard]] std::vector<double> numbers_at(Index place) const {
    if (!table) return {values.col(place).begin(), values.col(place).end()};
    const Matrix<double> column = table_numbers<double>(*table, {place}, rows());
    return {column.data(), column.data() + column.size()};
  }

  /// A table's cells, spelled as the ids are.
  [[nodiscard]] Labels texts_at(Index place, const RowFinder& finder) const {
    return table ? table->texts(table->name_at(place)).spelled_as(finder.ids()) : Labels();
  }

  [[nodiscard]] std::vector<Index> rows_by_id(Index place, const RowFinder& finder) const {
    const Labels cells = texts_at(place, finder);
    std::vector<Index> found;
    for (Index i = 0; i < cells.size(); ++i) found.push_back(finder.row_of(cells[i], report.name));
    return found;
  }

  /// Throws FileError for a number that is not whole, or is out of this range.
  [[nodiscard]] std::vector<Index> whole_numbers(Index place, std::string_view role, Index least,
                                                 Index greatest) const {
    std::vector<Index> found;
    for (const double value : numbers_at(place)) {
      if (value < least || value > greatest || value != std::floor(value))
        fail<FileError>(report.name, ": row ", found.size(), ": ", role, " is ", value,
                        "; it must be a whole number from ", least, " to ", greatest,
                        least == 0 ? ", since rows are numbered from 0" : "");
      found.push_back(static_cast<Index>(value));
    }
    return found;
  }

  Matrix<double> values;      ///< Of an array.
  std::vector<Index> places;  ///< Of the columns that are not left out.
};

}  // namespace mensura::detail
