#pragma once

#include <mensura/core/random.hpp>
#include <mensura/model/data.hpp>
#include <mensura/read/data_file.hpp>

#include "../table/frame_values.hpp"
#include "../table/label_choice.hpp"

namespace mensura::detail {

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

template <Real S, Real From>
Rows<S> in_precision(const Rows<From>& rows) {
  if constexpr (std::same_as<S, From>) {
    return rows;
  } else if (const SparseBlock<From>* const sparse = rows.sparse()) {
    SparseBlock<S> block = sparse->template cast<S>();
    block.check_finite(rows.name());
    return Rows<S>::owning(std::move(block));
  } else {
    const auto cast = std::make_shared<const CastRows<S, From>>(CastRows<S, From>{rows});
    return Rows<S>(*cast).keeping(cast);
  }
}

/// `Data` as one call uses it. It gives a frame or a matrix the members of a `DataFile`.
class Input {
 public:
  /// Throws FileError or DataError if there is no column for a name.
  explicit Input(const Data& data, const std::optional<std::string>& label = {},
                 const std::optional<std::string>& id = {},
                 const std::vector<std::string>& ignore = {},
                 const std::vector<std::string>& unlabelled = {})
      : data_(data) {
    if (data.file_in_place_ != nullptr) {
      file_ = {std::shared_ptr<void>(), data.file_in_place_};
    } else if (data.file_) {
      file_ = std::make_shared<DataFile>(*data.file_);
    } else if (!data.frame_ && !data.floats_ && !data.doubles_) {
      file_ = std::make_shared<DataFile>(
          data.path_,
          CsvOptions{.label = label, .ignore = ignore, .id = id, .unlabelled = unlabelled});
    }
    set_roles(label, id, ignore);
  }

  /// The same rows in their present roles, with no need to read a file again.
  [[nodiscard]] Data data() const { return file_ ? Data(*file_) : data_; }

  [[nodiscard]] std::string name() const {
    if (file_) return file_->report().name;
    return data_.frame_ ? data_.frame_->source() : "rows";
  }

  [[nodiscard]] Index size() const {
    if (file_) return file_->size();
    return data_.frame_ ? data_.frame_->rows() : matrix<double>().rows();
  }

  /// A file's, unless the caller has them in its own `DataFile`; and the unseen values of a frame.
  [[nodiscard]] std::vector<Warning> warnings() const {
    if (file_) return data_.file_in_place_ != nullptr ? std::vector<Warning>() : file_->warnings();
    return encoder_ ? encoder_->unseen_values(frame()) : std::vector<Warning>();
  }

  [[nodiscard]] bool has(const std::string& column) const {
    if (file_) return std::ranges::count(file_->columns(), column) > 0;
    return data_.frame_ && data_.frame_->find(column);
  }

  void set_roles(const std::optional<std::string>& label, const std::optional<std::string>& id,
                 const std::vector<std::string>& ignore = {}) {
    if (file_) {
      file_->set_roles(label, id, ignore);
      return;
    }
    if (label) roles_.label = required(*label);
    is_label_named_ = is_label_named_ || label;
    if (id) roles_.id = required(*id);
    for (const std::string& column : ignore) roles_.ignore.push_back(required(column));
    for (const std::string& column : inputs()) {
      if (!roles_.label && may_guess_label_ &&
          (is_word(column, "label") || is_word(column, "class")))
        roles_.label = column;
    }
  }

  /// From now on the last column holds the labels, unless another is named for that.
  void expect_labels() {
    if (file_) {
      file_->expect_labels();
    } else if (!roles_.label && has_names() && !inputs().empty()) {
      roles_.label = inputs().back();
    }
  }

  void expect_no_labels() {
    if (file_) file_->expect_no_labels();
  }

  /// The supervision comes from elsewhere, so a frame's column is no label by its name alone.
  void stop_guessing_label() {
    may_guess_label_ = false;
    if (!is_label_named_) roles_.label.reset();
  }

  /// Null for a frame or a matrix.
  [[nodiscard]] const DataFile* file() const { return file_.get(); }

  /// The columns of the labels and the ids, and those that are left out.
  [[nodiscard]] const CsvOptions& roles() const { return file_ ? file_->report().layout : roles_; }

  /// Empty where a row has no class.
  [[nodiscard]] Labels labels() {
    if (file_) return file_->labels();
    const std::string column = label_column("labels");
    Labels found = texts(column);
    if (is_label_named_ || !matched_.empty()) return found;
    std::vector<std::string> columns = data_.frame_->names();
    std::erase_if(columns, [&](const std::string& name) {
      return name == roles_.id || std::ranges::count(roles_.ignore, name) > 0;
    });
    const LabelChoice choice{columns, [&](const std::string& name) { return texts(name); },
                             size() > 0 && !data_.frame_->column(columns[0])[0].number()};
    if (const std::string doubt = choice.doubt(column, found); !doubt.empty())
      fail<DataError>(name(), ": ", doubt);
    return found;
  }

  /// Those that a multi-label file has of its own.
  [[nodiscard]] std::optional<Tags> tags() const {
    return file_ && file_->has_tags() ? std::optional(file_->tags()) : std::nullopt;
  }

  [[nodiscard]] std::pair<std::vector<Index>, Targets> targets() {
    if (file_) return file_->targets();
    const std::string column = label_column("targets");
    return targets_in(*data_.frame_, column);
  }

  /// The cells of a column, as they are written.
  [[nodiscard]] Labels texts(const std::string& column) const {
    if (file_) return file_->texts(column);
    Labels cells;
    for (Index i = 0; i < size(); ++i) cells.push_back(data_.frame_->column(column)[i].text());
    return cells;
  }

  [[nodiscard]] Labels ids() const {
    if (file_) return file_->ids();
    return roles_.id ? texts(*roles_.id) : Labels();
  }

  /// Whether each column may have its own unit and type. Those of arrays, word vectors and LIBSVM
  /// files are all alike.
  [[nodiscard]] bool is_raw_table() const {
    return has_names() || roles().format == FileFormat::csv || roles().format == FileFormat::arff ||
           roles().format == FileFormat::jsonl;
  }

  /// Whether later rows can be matched to these by the names of their columns.
  [[nodiscard]] bool has_header() const {
    return has_names() || (is_raw_table() && roles().header == true);
  }

  /// The inputs' cells in some rows, spread evenly.
  [[nodiscard]] DataFrame sample(Index most) const {
    std::vector<Index> rows;
    for (Index row = 0; row < size(); row += ceil_divide(size(), most)) rows.push_back(row);
    return cells(inputs(), rows);
  }

  /// Those that have no other role. An array has none.
  [[nodiscard]] std::vector<std::string> inputs() const {
    if (!matched_.empty() || (!file_ && !data_.frame_)) return matched_;
    std::vector<std::string> columns = file_ ? file_->columns() : data_.frame_->names();
    std::erase_if(columns, [&](const std::string& column) {
      return column == roles().label || column == roles().id ||
             std::ranges::count(roles().ignore, column) > 0;
    });
    return columns;
  }

  /// These columns, whatever their roles, in these ascending rows. Throws FileError or DataError if
  /// one is not there.
  [[nodiscard]] DataFrame cells(const std::vector<std::string>& columns,
                                std::span<const Index> rows) const {
    if (columns.empty()) return {};
    if (file_) return file_->frame(columns, rows);
    for (const std::string& column : columns) static_cast<void>(required(column));
    return data_.frame_->with_columns(columns).select(rows);
  }

  /// Up to so many of the first rows, and fewer if they are wide, as numbers or NaN.
  [[nodiscard]] Matrix<double> first_rows(Index most) const {
    const Rows<double> all = file_ ? file_->rows<double>(1).held() : rows<double>();
    const Index count = std::min({size(), most, (Index{1} << 22) / (all.cols() + 1) + 2});
    return (file_ ? file_->rows<double>(count).held() : all)
        .with_gaps()
        .gather(first_indices(count));
  }

  [[nodiscard]] bool is_array() const { return file_ ? !file_->is_table() : !has_names(); }

  [[nodiscard]] bool is_sparse() const {
    return file_ ? file_->is_sparse() : !data_.frame_ && matrix<double>().is_sparse();
  }

  /// For an array, that takes a pass over it.
  [[nodiscard]] bool has_text_or_gaps() const {
    if (file_ && file_->is_table()) return file_->has_text_or_gaps();
    bool is_found = false;
    for (const std::string& name : inputs()) {
      const DataFrame::Column& column = data_.frame_->column(name);
      for (Index i = 0; i < column.size(); ++i) is_found = is_found || !column[i].number();
    }
    if (data_.frame_ || is_sparse()) return is_found;
    rows<double>().with_gaps().in_blocks([&](const Matrix<double>& block, Index /*first*/) {
      is_found = is_found || std::ranges::any_of(values_of(block), is_nan<double>);
    });
    return is_found;
  }

  /// Whether float would blur some column of the first rows, or fail to hold it.
  [[nodiscard]] bool needs_double() const try {
    const Matrix<double> first = first_rows(4096);
    for (Index j = 0; j < first.cols() && first.rows() > 0; ++j) {
      const double greatest = first.col(j).maxCoeff();
      const double least = first.col(j).minCoeff();
      const double extent = std::max(greatest, -least);
      if (extent > 1e30 ||
          (greatest > least && (greatest - least < 1e-3 * extent || extent < 1e-25)))
        return true;
    }
    return false;
  } catch (const FileError&) {  // `rows` will list the bad cells of all rows.
    return true;
  }

  /// What a model of these rows must remember.
  [[nodiscard]] Metadata metadata(const std::optional<TableEncoder>& encoder) const {
    Metadata metadata = file_ ? file_->metadata(encoder) : Metadata{.encoder = encoder};
    if (has_names() && !encoder) metadata.columns = inputs();
    if (roles_.label) metadata.notes[Metadata::label_note] = *roles_.label;
    if (roles().id) metadata.notes[Metadata::id_note] = *roles().id;
    for (const std::string& column : roles().ignore)
      metadata.notes[Metadata::ignored_note] += column + '\n';
    return metadata;
  }

  /// From now on the rows are a model's inputs. A file may have other columns too; in a frame or a
  /// record, one that the training table did not have is taken for a mistake.
  void match(const Metadata& metadata, Index width) {
    if (file_) {
      file_->match(metadata, width);
      return;
    }
    encoder_ = metadata.encoder;
    matcher_ = metadata.matcher;
    if (matcher_ && !has_names())
      fail<DataError>(name(), ": the model takes records, whose columns have names");
    if (!has_names()) return;
    std::vector<std::string> needed =
        matcher_ ? matcher_->columns_among(data_.frame_->names()) : metadata.columns;
    std::string others = '\n' + metadata.note(Metadata::ignored_note).value_or("");
    for (const EncodedColumn& column :
         encoder_ ? encoder_->columns() : std::vector<EncodedColumn>()) {
      if (column.width > 0) needed.push_back(column.name);
      if (column.width == 0) others += column.name + '\n';
    }
    if (needed.empty() && data_.is_record_)
      fail<DataError>("record: the model's columns have no names; give it a matrix");
    if (needed.empty()) return;
    const std::optional<std::string> label = metadata.note(Metadata::label_note);
    const Labels is_needed(needed);
    if (roles_.label && is_needed.find(*roles_.label)) roles_.label.reset();
    if (!roles_.label && label && has(*label)) roles_.label = label;
    std::string faults;
    for (const std::string& column : needed) {
      if (!has(column)) faults += "; it lacks the column " + quoted_text(column);
    }
    for (const std::string& column : inputs()) {
      if (!is_needed.find(column) && column != label &&
          column != metadata.note(Metadata::id_note) &&
          others.find('\n' + column + '\n') == std::string::npos)
        faults += "; the model knows no column " + quoted_text(column);
    }
    if (!faults.empty()) fail<DataError>(name(), ": does not suit the model", faults);
    matched_ = std::move(needed);
  }

  /// The inputs' cells.
  [[nodiscard]] DataFrame frame() const {
    if (file_) return file_->frame();
    return data_.frame_ ? data_.frame_->with_columns(inputs()) : frame_of(matrix<double>(), {});
  }

  /// The inputs as numbers, encoded if they were matched to a model with an encoder.
  template <Real S>
  [[nodiscard]] Rows<S> rows() const {
    if (file_) return file_->rows<S>().held();
    if (matcher_) return matcher_->encode<S>(frame(), {.threads = 1}).held();
    if (encoder_) return Rows<S>::owning(encoder_->encode<S>(frame(), {.threads = 1}));
    if (!data_.frame_) return matrix<S>();
    const std::vector<std::string> columns = inputs();
    Matrix<S> values(size(), std::ssize(columns));
    for (Index n = 0; n < values.size(); ++n)
      values(n) = static_cast<S>(number_at(*data_.frame_, n / values.cols(),
                                           columns[n % values.cols()], "an input of this model"));
    return Rows<S>::owning(std::move(values));
  }

 private:
  [[nodiscard]] bool has_names() const { return data_.frame_ && data_.frame_->has_names(); }

  [[nodiscard]] std::string required(const std::string& column) const {
    if (!has(column)) fail<DataError>(name(), ": has no column ", quoted_text(column));
    return column;
  }

  [[nodiscard]] std::string label_column(const char* what) const {
    if (!roles_.label)
      fail<OptionError>(name(), ": has no column of ", what,
                        "; name one, or give the supervision option");
    return *roles_.label;
  }

  template <Real S>
  [[nodiscard]] Rows<S> matrix() const {
    return data_.floats_ ? in_precision<S>(*data_.floats_) : in_precision<S>(*data_.doubles_);
  }

  Data data_;
  std::shared_ptr<DataFile> file_;

  // Of a frame or a matrix.
  CsvOptions roles_;
  bool is_label_named_ = false;
  bool may_guess_label_ = true;
  std::vector<std::string> matched_;
  std::optional<TableEncoder> encoder_;
  std::optional<Matcher> matcher_;
};

}  // namespace mensura::detail
