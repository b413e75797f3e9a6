#pragma once

#include <mensura/io/file_rows.hpp>
#include <mensura/io/metadata.hpp>
#include <mensura/io/open_file.hpp>
#include <mensura/io/table_frame.hpp>

namespace mensura {

/// The real targets of those rows of a file that have one.
struct KnownTargets {
  std::vector<Index> rows;
  Targets targets;
};

/// A file of rows in any `FileFormat`, and perhaps of their labels and ids. The format is told by
/// its content. Throws FileError, or OptionError for options that cannot be.
///
/// At first a table has labels only if a column is named for them, or if its last holds text.
class DataFile {
 public:
  MENSURA_LAZY
  explicit DataFile(const InputFile& file, const CsvOptions& options = {})
      : file_(detail::open_file(file, options)),
        unlabelled_(options.unlabelled),
        is_label_named_(options.label.has_value()) {
    if (!file_.table) {
      file_.array->check_is_rows();
      return;
    }
    const detail::TableColumns& table = *file_.table;
    const std::optional<std::string>& label = table.text.layout.label;
    const bool has_label =
        label && table.has(*label) && (!table.is_label_a_guess || holds_text(*label));
    set_label(has_label ? label : std::nullopt);
  }
  DataFile(const DataFile&) = default;
  DataFile& operator=(const DataFile&) = default;
  ~DataFile() = default;

  [[nodiscard]] Index size() const { return file_.rows(); }

  /// What has been found and chosen so far.
  [[nodiscard]] const FileReport& report() const& { return file_.report; }
  MENSURA_COPY_IF_TEMPORARY(report)

  /// From now on the last column holds the labels, unless another is named for that.
  void expect_labels() {
    if (file_.table) set_label(file_.table->label_column());
  }

  /// From now on the rows are the inputs of a model with this metadata: by name where both sides
  /// have names, else by place. Then a column more than the model's holds the labels. If there is
  /// an encoder, the rows are encoded, and the report counts the values that it has not seen.
  MENSURA_LAZY
  void match(const Metadata& metadata, Index inputs) {
    if (!metadata.encoder) return match_columns(metadata, inputs);
    Metadata of_table{.notes = metadata.notes};
    const std::vector<EncodedColumn> all = metadata.encoder->columns();
    const bool by_name = file_.table && file_.table->text.layout.header == true &&
                         std::ranges::any_of(all, [&](const EncodedColumn& each) {
                           return !is_place(each.name) && file_.table->has(each.name);
                         });
    for (const EncodedColumn& column : all) {
      if (column.width > 0 || !by_name) of_table.columns.push_back(column.name);
    }
    match_columns(of_table, std::ssize(of_table.columns));
    if (width() != std::ssize(of_table.columns))
      detail::fail<FileError>(file_.report.name, ": has ", width(),
                              " columns, but the model takes ", of_table.columns.size());
    encoding_ =
        std::make_shared<const Encoding>(Encoding{*metadata.encoder, frame_as(of_table.columns)});
    for (const Warning& warning : encoding_->encoder.unseen_values(encoding_->frame))
      file_.report.warnings.push_back(warning);
  }

  /// What a model of these rows should remember, so that `match` finds its columns.
  [[nodiscard]] Metadata metadata() const {
    if (!file_.table) return {};
    const bool are_first =
        columns_.empty() || file_.table->position_of(columns_.back()) < std::ssize(columns_);
    if (file_.table->text.layout.header != true && are_first) return {};
    Metadata metadata{.columns = columns_};
    if (label()) metadata.notes[label_note] = *label();
    return metadata;
  }

  /// The same for a model that comes with its `encoder`.
  [[nodiscard]] Metadata metadata(const TableEncoder& encoder) const {
    Metadata with_encoder{.encoder = encoder};
    if (label()) with_encoder.notes[label_note] = *label();
    return with_encoder;
  }

  [[nodiscard]] bool is_table() const { return file_.table != nullptr; }

  /// Whether `rows` holds only the non-zeros: for LIBSVM or sparse ARFF of over 512 columns, where
  /// at most an eighth of the cells are given.
  MENSURA_LAZY
  [[nodiscard]] bool is_sparse() const {
    if (!file_.table || !file_.table->text.is_sparse || encoding_) return false;
    Index given = 0;
    for (const Index j : positions())
      given += j >= 0 ? file_.table->surveys[j].numbers + file_.table->surveys[j].words : 0;
    return detail::is_worth_keeping_sparse(size(), width(), given);
  }

  /// Whether the rows need a `TableEncoder`. For an array, that takes a pass over it.
  template <std::same_as<double> S = double>
  [[nodiscard]] bool has_text_or_gaps() const {
    if (file_.table) {
      return std::ranges::any_of(positions(), [&](Index j) {
        return j >= 0 && (file_.table->surveys[j].has_text || file_.table->surveys[j].gaps > 0);
      });
    }
    Matrix<S> block;
    for (Index first = 0; first < size(); first += block.rows()) {
      block.resize(std::min(size() - first, (Index{1} << 18) / width() + 1), width());
      file_.array->read<S>(first, block);
      if (std::ranges::any_of(detail::values_of(block), detail::is_nan<S>)) return true;
    }
    return false;
  }

  /// The rows in memory, with their text and their gaps. In an array, NaN is a gap.
  MENSURA_LAZY
  [[nodiscard]] DataFrame frame() const {
    return encoding_ ? encoding_->frame : frame_as(columns_);
  }

  /// Throws FileError with every column that is missing or holds something else than numbers; or,
  /// after `match` with an encoder, what that throws.
  template <Real S>
  [[nodiscard]] FileRows<S> rows() const {
    const std::string& name = file_.report.name;
    if (encoding_)
      return {std::make_shared<const Matrix<S>>(
                  encoding_->encoder.encode<S>(encoding_->frame, {.threads = 1})),
              name};
    if (!file_.table) return {std::make_shared<const detail::ArrayRows<S>>(file_.array), name};
    if (is_sparse())
      return {std::make_shared<const detail::Points<S>>(
                  detail::table_nonzeros<S>(*file_.table, positions(), size())),
              name};
    return {std::make_shared<const Matrix<S>>(
                detail::table_numbers<S>(*file_.table, positions(), size())),
            name};
  }

  /// Whether float would blur some column of the first rows, or fail to hold it.
  template <std::same_as<double> S = double>
  [[nodiscard]] bool needs_double() const {
    const Index cols = width();
    Matrix<S> first(std::min<Index>({size(), 4096, (Index{1} << 22) / (cols + 1) + 2}), cols);
    if (file_.table) {
      try {
        first = detail::table_numbers<S>(*file_.table, positions(), first.rows());
      } catch (const FileError&) {  // `rows` will list the bad cells of all rows.
        return true;
      }
    } else {
      file_.array->read<S>(0, first);
    }
    for (Index j = 0; j < cols && first.rows() > 0; ++j) {
      const S greatest = first.col(j).maxCoeff();
      const S least = first.col(j).minCoeff();
      const S extent = std::max(greatest, -least);
      if (extent > 1e30 ||
          (greatest > least && (greatest - least < 1e-3 * extent || extent < 1e-25)))
        return true;
    }
    return false;
  }

  [[nodiscard]] bool has_labels() const { return label().has_value(); }

  /// A label for each row, empty where it has no class. It adds to the report any doubt that the
  /// column holds classes.
  MENSURA_LAZY
  [[nodiscard]] Labels labels() {
    const std::string name = label_column("label");
    const detail::TableColumns& table = *file_.table;
    Labels labels = file_.finish_labels(
        detail::read_label_column(table.text, table.position_of(name)), unlabelled_);
    if (!is_matched_) detail::question_label_column(table, labels, file_.report.warnings);
    return labels;
  }

  /// The label column as real targets. The report counts the rows that have none. Throws as
  /// `labels` does, or DataError at a cell that is no number.
  MENSURA_LAZY
  [[nodiscard]] KnownTargets targets() {
    const std::string name = label_column("target");
    const DataFrame cells =
        detail::table_frame(*file_.table, {file_.table->position_of(name)}, {name});
    std::vector<Index> known;
    std::vector<double> values;
    for (Index row = 0; row < size(); ++row) {
      const Value value = cells.column(name)[row];
      if (value.is_gap()) continue;
      const std::optional<double> number = detail::amount_of(value);
      if (!number)
        detail::fail<DataError>(cells.place(row), ", column ", detail::quoted_text(name), ": ",
                                detail::quoted_text(value.text()),
                                " is not a finite number, as a target must be");
      known.push_back(row);
      values.push_back(*number);
    }
    if (const Index missing = size() - std::ssize(known); missing > 0)
      file_.warn(Warning::Kind::unlabelled_rows, missing,
                 detail::concat("rows whose target is missing: ", missing));
    return {std::move(known), Targets(values)};
  }

  [[nodiscard]] bool has_ids() const {
    return ids_.size() > 0 || file_.report.layout.id.has_value();
  }

  /// The text that names each row, or none at all.
  [[nodiscard]] Labels ids() const {
    const std::optional<std::string>& id = file_.report.layout.id;
    return id && ids_.size() == 0 ? file_.table->texts(*id) : ids_;
  }

  /// Names the rows, as of an array. Throws DataError unless there is an id for each.
  void set_ids(Labels ids) {
    detail::check_one_per_row(ids.size(), size(), "ids");
    ids_ = std::move(ids);
  }

 private:
  struct Encoding {
    TableEncoder encoder;
    DataFrame frame;
  };

  static constexpr const char* label_note = "label column";

  static bool is_place(const std::string& name) { return name.starts_with("column "); }

  [[nodiscard]] const std::optional<std::string>& label() const {
    return file_.report.layout.label;
  }

  [[nodiscard]] Index width() const {
    return file_.table ? std::ssize(columns_) : file_.array->cols();
  }

  /// The column that holds each row's `what`, which the report then shows.
  std::string label_column(const char* what) {
    if (!file_.table)
      detail::fail<OptionError>(file_.report.name, " holds no ", what, "s; give a file of them");
    std::string name = label() ? *label() : file_.table->label_column();
    const auto doubt = [&](const std::string& why) {
      file_.warn(Warning::Kind::doubtful_layout, 1,
                 detail::concat("the ", what, "s are from ", detail::quoted_text(name), ", ", why));
    };
    if (std::ranges::count(columns_, name) > 0) {
      if (!is_label_named_)
        detail::fail<FileError>(file_.report.name, ": has no ", what, " column");
      doubt("which is also an input of the model");
    }
    if (const auto& named = file_.table->text.layout.label; is_label_named_ && named != name)
      doubt("since there is no column " + detail::quoted_text(*named));
    file_.report.layout.label = name;
    return name;
  }

  MENSURA_LAZY
  [[nodiscard]] DataFrame frame_as(const std::vector<std::string>& names) const {
    if (file_.table) return detail::table_frame(*file_.table, positions(), names);
    detail::check_matrix_fits<double>(2 * size(), width(), file_.report.name);
    Matrix<double> values(size(), width());
    file_.array->read<double>(0, values);
    DataFrame frame(values, names);
    frame.set_source(file_.report.name);
    return frame;
  }

  MENSURA_LAZY
  void match_columns(const Metadata& metadata, Index inputs) {
    if (!file_.table) return;
    const detail::TableColumns& table = *file_.table;
    is_matched_ = true;
    if (table.is_label_a_guess) set_label({});
    std::optional<std::string> trained_on;
    if (const auto note = metadata.notes.find(label_note);
        note != metadata.notes.end() && table.has(note->second))
      trained_on = note->second;

    if (file_.report.layout.format == FileFormat::libsvm) {
      match_indices(metadata.columns, inputs);
    } else if (goes_by_name(metadata.columns, trained_on.has_value())) {
      // An input that only happens to be called "class" is not the label.
      const bool is_input = !is_label_named_ && std::ranges::count(metadata.columns, label()) > 0;
      if (!has_labels() || (trained_on && is_input)) set_label(trained_on);
      columns_ = metadata.columns;
    } else if (std::ssize(columns_) == inputs + 1 && !has_labels()) {
      expect_labels();
      if (!metadata.columns.empty() && std::ranges::all_of(metadata.columns, is_place)) {
        file_.warn(Warning::Kind::doubtful_layout, 1,
                   "the last column was taken for the labels, though the model's table was laid "
                   "out in another way; the label option or the ignore option settles it");
      }
    }
  }

  /// Names such as "column 2" are places, which a table without a header keeps only if it is laid
  /// out like the model's, label column included. A comment that has none of the names is no
  /// header.
  [[nodiscard]] bool goes_by_name(const std::vector<std::string>& names,
                                  bool has_same_label) const {
    const detail::TableColumns& table = *file_.table;
    const Index found =
        std::ranges::count_if(names, [&](const std::string& name) { return table.has(name); });
    const bool has_all = found == std::ssize(names);
    if (names.empty()) return false;
    if (table.text.layout.header != true)
      return has_all && has_same_label && columns_.size() > names.size();
    return has_all || !(std::ranges::all_of(names, is_place) ||
                        (table.text.is_header_a_comment && found == 0));
  }

  /// As opposed to numbers with a stray word among them.
  [[nodiscard]] bool holds_text(const std::string& column) const {
    const Index position = file_.table->position_of(column);
    const detail::ColumnSurvey& survey = file_.table->surveys[position];
    return survey.is_mostly_words() ||
           (survey.words > 1 && detail::looks_like_classes(file_.table->text, position, size()));
  }

  void set_label(const std::optional<std::string>& name) {
    file_.report.layout.label = name;
    columns_ = file_.table->columns_without(name);
  }

  /// A LIBSVM file has a column of zeros for each index that it never gives.
  void match_indices(const std::vector<std::string>& names, Index inputs) {
    const bool by_name = !names.empty() && std::ranges::all_of(names, [](const std::string& name) {
      return detail::parse_count(name).has_value();
    });
    Labels wanted(names);
    if (!by_name) {
      wanted = {};
      for (Index j = 0; j < inputs; ++j) wanted.push_back(j + (file_.table->has("0") ? 0 : 1));
    }
    for (const std::string& name : columns_) {
      if (wanted.find(name) || !file_.table->surveys[file_.table->position_of(name)].is_filled)
        continue;
      if (!by_name)
        detail::fail<FileError>(file_.report.name, ": has the index ", name,
                                ", but the model takes ", inputs, " columns");
      file_.warn(Warning::Kind::doubtful_layout, 1,
                 "the index " + name + ", and any other that the model never saw, was left out");
      break;
    }
    columns_ = wanted.classes();
  }

  [[nodiscard]] std::vector<Index> positions() const {
    const detail::TableColumns& table = *file_.table;
    if (file_.report.layout.format != FileFormat::libsvm) return table.positions_of(columns_);
    std::vector<Index> found;
    for (const std::string& name : columns_)
      found.push_back(table.has(name) ? table.position_of(name) : -1);
    return found;
  }

  detail::OpenFile file_;
  std::vector<std::string> unlabelled_;
  bool is_label_named_;               // By the caller.
  std::vector<std::string> columns_;  // Of a table's rows.
  Labels ids_;                        // If they were set.
  std::shared_ptr<const Encoding> encoding_;
  bool is_matched_ = false;  // Then the model has settled which column is no input.
};

}  // namespace mensura
