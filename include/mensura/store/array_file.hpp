#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <mensura/data/labels.hpp>
#include <mensura/data/rows.hpp>
#include <mensura/store/npy_format.hpp>

namespace mensura::detail {

/// An array that stays in its file, and is read as it is asked for, by any number of threads.
class ArrayFile {
 public:
  /// A .npy file, or one that lies at this place in another.
  ArrayFile(const InputFile& file, std::string name, std::uint64_t offset, std::uint64_t size)
      : file_(file),
        name_(std::move(name)),
        header_(parse_npy_header(
            file.read(offset, std::min<std::uint64_t>(size, longest_npy_header)), size, name_)) {
    header_.data_offset += offset;
  }

  explicit ArrayFile(const InputFile& file)
      : ArrayFile(file, file.name(), 0, file.start().starts_with(npy_magic) ? file.size() : 0) {}

  /// A sparse matrix, which is held in memory.
  ArrayFile(const InputFile& file, SparseBlock<double> block)
      : file_(file),
        name_(file.name()),
        header_{.item_size = 8,
                .shape = {block.rows(), block.cols()},
                .count = block.rows() * block.cols()},
        sparse_(std::move(block)) {}

  /// Rows that each begin with their length, in 4 bytes.
  static ArrayFile of_counted_rows(const InputFile& file, NpyHeader header) {
    return {file, std::move(header)};
  }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const NpyHeader& header() const { return header_; }
  [[nodiscard]] const std::optional<SparseBlock<double>>& sparse() const { return sparse_; }
  [[nodiscard]] Index rows() const { return header_.shape.empty() ? 0 : header_.shape[0]; }
  [[nodiscard]] Index cols() const { return header_.shape.size() == 2 ? header_.shape[1] : 1; }
  [[nodiscard]] bool is_one_column() const {
    return !header_.shape.empty() && rows() == header_.count;
  }

  /// Throws FileError unless it holds numbers, on one or two axes.
  void check_is_rows() const {
    if (header_.is_text()) fail<FileError>(name_, ": holds text, not numbers");
    if (header_.shape.empty() || header_.shape.size() > 2)
      fail<FileError>(name_, ": has ", header_.shape.size(),
                      " axes; reshape it to a row per sample");
    if (cols() == 0 || cols() > most_columns)
      fail<FileError>(name_, ": has ", cols(), " columns; it must have from 1 to ", most_columns);
  }

  template <Real S>
  void read(Index first, View<S> out) const {
    read_run<S>(first, out);
    file_.check_unchanged();
  }

  template <Real S>
  void gather(std::span<const Index> indices, View<S> out) const {
    check_one_per_row(std::ssize(indices), out.rows(), "indices");
    for (Index i = 0, end = 0; i < out.rows(); i = end) {
      while (end < out.rows() && indices[end] - (end - i) == indices[i]) ++end;
      read_run<S>(indices[i], out.middleRows(i, end - i));
    }
    file_.check_unchanged();
  }

  /// From one column of integers, strings, or floats that are whole. NaN is an empty label if
  /// `may_lack`.
  [[nodiscard]] Labels labels(bool may_lack) const {
    if (!is_one_column())
      fail<FileError>(name_, ": must hold one label for each row, in one column");
    Labels labels;
    labels.reserve(header_.count);
    for_each_item([&](const std::string& text, std::optional<double> real) {
      labels.push_back(real ? label_of(*real, labels.size(), may_lack) : text);
    });
    return labels;
  }

  /// Calls `visit(text, nothing)` for each integer or string, and `visit("", number)` for each
  /// float, in the order of storage.
  void for_each_item(
      const std::function<void(const std::string&, std::optional<double>)>& visit) const {
    if (sparse_) {
      check_matrix_fits<double>(rows(), cols(), name_);
      Matrix<double> all(rows(), cols());
      read<double>(0, all);
      for (const double value : values_of(all)) visit("", value);
      return;
    }
    read_items(0, header_.count, [&](std::string_view bytes, Index /*done*/) {
      for (; !bytes.empty(); bytes.remove_prefix(header_.item_size)) {
        const std::string_view item = bytes.substr(0, header_.item_size);
        header_.kind == 'f' ? visit("", npy_number(header_, item))
                            : visit(npy_text(header_, item), {});
      }
    });
    file_.check_unchanged();
  }

 private:
  ArrayFile(const InputFile& file, NpyHeader header)
      : file_(file), name_(file.name()), header_(std::move(header)), prefix_size_(4) {}

  [[nodiscard]] std::string label_of(double value, Index row, bool may_lack) const {
    if (may_lack && is_nan(value)) return "";
    if (!is_finite(value) || std::abs(value) > 0x1p62 || value != std::floor(value))
      fail<FileError>(name_, ": row ", row, " is ", value,
                      "; a label must be a whole number or text");
    return std::to_string(static_cast<std::int64_t>(value));
  }

  /// Calls `take(bytes, items_before)` for `count` items from `first` on, a few at a time. Counted
  /// rows must be asked for whole.
  template <std::invocable<std::string_view, Index> Take>
  void read_items(Index first, Index count, const Take& take) const {
    const Index items = prefix_size_ > 0 ? cols() : 1;  // In a record.
    const Index record_size = prefix_size_ + items * header_.item_size;
    const Index chunk = std::max<Index>(1, (1 << 18) / record_size) * items;
    for (Index done = 0; done < count; done += chunk) {
      const Index first_record = (first + done) / items;
      const Index records = std::min(chunk, count - done) / items;
      const std::string bytes =
          file_.read(header_.data_offset + first_record * record_size, records * record_size);
      if (prefix_size_ == 0) take(bytes, done);
      for (Index r = 0; r < records && prefix_size_ > 0; ++r) {
        const std::string_view record =
            std::string_view(bytes).substr(r * record_size, record_size);
        if (const auto length = read_unsigned(record.substr(0, prefix_size_));
            std::cmp_not_equal(length, items))
          fail<FileError>(name_, ": row ", first_record + r, " has ", length,
                          " numbers, and the first ", items);
        take(record.substr(prefix_size_), done + r * items);
      }
    }
  }

  template <Real S>
  void read_run(Index first, View<S> out) const {
    if (out.rows() == 0) return;
    check_read(*this, first, out, name_);
    const auto read_numbers = [&](Index from, Index count, S* to) {
      read_items(from, count, [&](std::string_view bytes, Index done) {
        decode_npy_numbers(header_, bytes, to + done);
      });
    };
    if (sparse_) {
      out.setZero();
      for (Index i = 0; i < out.rows(); ++i) {
        for (const auto [j, value] : sparse_->row(first + i)) out(i, j) = static_cast<S>(value);
      }
    } else if (header_.fortran_order) {
      std::vector<S> column(out.rows());
      for (Index j = 0; j < cols(); ++j) {
        read_numbers(j * rows() + first, out.rows(), column.data());
        for (Index i = 0; i < out.rows(); ++i) out(i, j) = column[i];
      }
    } else if (out.outerStride() == cols()) {
      read_numbers(first * cols(), out.size(), out.data());
    } else {
      for (Index i = 0; i < out.rows(); ++i) read_numbers((first + i) * cols(), cols(), &out(i, 0));
    }
  }

  InputFile file_;
  std::string name_;
  NpyHeader header_;
  Index prefix_size_ = 0;
  std::optional<SparseBlock<double>> sparse_;
};

/// An array of numbers as a `RowSource`.
template <Real S>
class ArrayRows {
 public:
  using Scalar = S;

  /// Throws FileError unless it has one or two axes.
  explicit ArrayRows(std::shared_ptr<const ArrayFile> array) : array_(std::move(array)) {
    array_->check_is_rows();
  }

  [[nodiscard]] Index rows() const { return array_->rows(); }
  [[nodiscard]] Index cols() const { return array_->cols(); }

  void read(Index first, View<S> out) const { array_->read<S>(first, out); }
  void gather(std::span<const Index> indices, View<S> out) const {
    array_->gather<S>(indices, out);
  }

 private:
  Shared<ArrayFile> array_;
};

}  // namespace mensura::detail
