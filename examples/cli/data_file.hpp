#pragma once

#include <optional>
#include <variant>

#include <mensura/io/csv.hpp>
#include <mensura/io/model_file.hpp>
#include <mensura/io/npy.hpp>

#include "arguments.hpp"

namespace cli {

using mensura::Index;
using mensura::Labels;
using mensura::Matrix;
using mensura::Real;
using mensura::detail::fail;

inline bool is_npy(const std::filesystem::path& path) {
  return mensura::detail::lower_case(path.extension().string()) == ".npy";
}

/// A `RowSource` of either kind of file: a table's rows are in memory, a .npy file's stay on disk.
template <Real S>
class FileRows {
 public:
  using Scalar = S;

  explicit FileRows(Matrix<S> rows) : held_(std::move(rows)) {}
  explicit FileRows(mensura::NpyRows<S> rows) : held_(std::move(rows)) {}

  [[nodiscard]] Index rows() const {
    return std::visit([](const auto& x) { return x.rows(); }, held_);
  }
  [[nodiscard]] Index cols() const {
    return std::visit([](const auto& x) { return x.cols(); }, held_);
  }

  void read(Index first, mensura::View<S> out) const { view().read(first, out); }
  void gather(std::span<const Index> indices, mensura::View<S> out) const {
    view().gather(indices, out);
  }

 private:
  [[nodiscard]] mensura::detail::Rows<S> view() const {
    return std::visit([](const auto& x) { return mensura::detail::Rows<S>(x); }, held_);
  }

  std::variant<Matrix<S>, mensura::NpyRows<S>> held_;
};

/// Labels from a .npy vector, or from the label column of a table.
inline Labels read_labels(const std::string& path, Index rows) {
  if (is_npy(path)) return mensura::read_npy_labels(path);
  // One column of words shows no sign of a header, but the count of rows does.
  mensura::Table table(path, {.header = false});
  if (table.rows() == rows + 1) table = mensura::Table(path, {.header = true});
  return table.labels(table.label_column());
}

/// All the numbers of a .npy file or a table.
template <Real S>
Matrix<S> read_numbers(const std::string& path) {
  if (is_npy(path)) return mensura::read_npy<S>(path);
  const mensura::Table table(path);
  return table.numbers<S>(table.columns());
}

/// A file of rows, and perhaps of their labels.
class DataFile {
 public:
  DataFile(std::string path, const Arguments& args) : path_(std::move(path)) {
    if (is_npy(path_)) return;
    mensura::CsvOptions options{.label = args.label, .header = args.header, .ignore = args.ignore};
    if (args.separator) {
      if (args.separator->size() != 1)
        fail<mensura::OptionError>("--separator must be one character");
      options.separator = args.separator->front();
    }
    table_.emplace(path_, options);
    has_label_ = args.label ? has_column(*args.label)
                            : mensura::detail::is_label_name(table_->label_column());
    columns_ = table_->columns();
    if (has_label_) std::erase(columns_, table_->label_column());
  }

  /// From now on the last column holds the labels, unless one is named for that.
  void expect_label_column() {
    if (!table_) return;
    columns_ = table_->feature_columns();
    has_label_ = true;
  }

  /// From now on the rows are a model's inputs: by name where both sides have names, else by place.
  void match(const mensura::Metadata& metadata, Index inputs) {
    if (!table_) return;
    if (table_->has_header() && !metadata.columns.empty()) {
      columns_ = metadata.columns;
      const auto label = metadata.notes.find("label column");
      if (!has_label_ && label != metadata.notes.end() && has_column(label->second))
        label_name_ = label->second;
    } else if (std::ssize(columns_) == inputs + 1) {
      expect_label_column();
    }
  }

  /// What a model of these rows should remember.
  [[nodiscard]] mensura::Metadata metadata() const {
    if (!table_ || !table_->has_header()) return {};
    mensura::Metadata metadata{.columns = columns_};
    if (has_label_) metadata.notes["label column"] = table_->label_column();
    return metadata;
  }

  template <Real S>
  [[nodiscard]] FileRows<S> rows() const {
    return table_ ? FileRows<S>(table_->numbers<S>(columns_))
                  : FileRows<S>(mensura::NpyRows<S>(path_));
  }

  [[nodiscard]] bool ends_with_text() const {
    return table_ && !mensura::detail::looks_numeric(table_->labels(table_->label_column())[0]);
  }

  [[nodiscard]] bool has_labels() const { return has_label_ || label_name_; }

  /// From `file` if that is given, else from the label column.
  [[nodiscard]] Labels labels(const std::string& file) const {
    if (!file.empty())
      return read_labels(file, table_ ? table_->rows() : mensura::NpyRows<float>(path_).rows());
    if (!table_) fail<mensura::OptionError>(path_, " holds no labels; give a file of them");
    const std::string& column = label_name_ ? *label_name_ : table_->label_column();
    if (std::ranges::count(columns_, column) > 0)
      fail<mensura::FileError>(path_, ": has no label column");
    return table_->labels(column);
  }

  /// Whether float would blur some column of the first rows, or fail to hold it.
  [[nodiscard]] bool needs_double() const {
    const FileRows<double> all = rows<double>();
    Matrix<double> first(std::min<Index>(all.rows(), 4096), all.cols());
    all.read(0, first);
    for (Index j = 0; j < first.cols() && first.rows() > 0; ++j) {
      const double size = first.col(j).cwiseAbs().maxCoeff();
      const double range = first.col(j).maxCoeff() - first.col(j).minCoeff();
      if (size > 1e30 || (range > 0 && (range < 1e-3 * size || size < 1e-25))) return true;
    }
    return false;
  }

 private:
  [[nodiscard]] bool has_column(const std::string& name) const {
    return table_ && std::ranges::count(table_->columns(), name) > 0;
  }

  std::string path_;
  std::optional<mensura::Table> table_;
  std::vector<std::string> columns_;
  bool has_label_ = false;
  Text label_name_;
};

/// Calls `run(S{})` in the precision that the user asked for, or else in the one that is needed.
template <class Run>
auto in_precision(const Arguments& args, bool needs_double, const Run& run) {
  const bool in_double = args.precision ? *args.precision == "double" : needs_double;
  return in_double ? run(double{}) : run(float{});
}

}  // namespace cli
