#pragma once

#include <memory>
#include <mutex>

#include <mensura/core/labels.hpp>
#include <mensura/core/rows.hpp>
#include <mensura/io/file.hpp>
#include <mensura/io/npy_format.hpp>

namespace mensura {

namespace detail {

/// An open .npy file, which many threads may read from.
class NpyFile {
 public:
  explicit NpyFile(const std::filesystem::path& path)
      : name_(path.string()), stream_(open_to_read(path, false)) {
    const std::streamoff size = stream_.seekg(0, std::ios::end).tellg();
    if (size < 0) fail<FileError>(name_, ": must be a file, not a pipe");
    std::string start(std::min<std::size_t>(size, longest_npy_header), '\0');
    read_bytes(0, start);
    header_ = parse_npy_header(start, size, name_);
  }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const NpyHeader& header() const { return header_; }

  /// Calls `take(bytes, items_before)` for `count` items from `first` on, a few at a time.
  template <class Take>
  void read_items(Index first, Index count, const Take& take) const {
    const Index chunk = std::max<Index>(1, (1 << 18) / header_.item_size);
    std::string bytes;
    for (Index done = 0; done < count; done += chunk) {
      bytes.resize(std::min(chunk, count - done) * header_.item_size);
      read_bytes(header_.data_offset + (first + done) * header_.item_size, bytes);
      take(std::string_view(bytes), done);
    }
  }

 private:
  void read_bytes(std::size_t offset, std::string& bytes) const {
    const std::scoped_lock guard(lock_);
    stream_.clear();
    if (!stream_.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), std::ssize(bytes))) {
      fail<FileError>(name_, ": cannot be read at byte ", offset);
    }
  }

  std::string name_;
  mutable std::mutex lock_;
  mutable std::ifstream stream_;
  NpyHeader header_;
};

}  // namespace detail

/// The rows of a .npy file, read as they are asked for: a `RowSource` for data larger than memory.
///
/// It takes any float, integer or bool type, either byte order and either storage order, though
/// `gather` is slow in Fortran order. A 1-D array is one column. Copies share the open file.
template <Real S>
class NpyRows {
 public:
  using Scalar = S;

  /// Throws FileError unless the file is a whole .npy file of numbers, with one or two axes.
  explicit NpyRows(const std::filesystem::path& path)
      : file_(std::make_shared<const detail::NpyFile>(path)) {
    const std::string& name = file_->name();
    if (file_->header().is_text()) detail::fail<FileError>(name, ": holds text, not numbers");
    if (shape().empty() || shape().size() > 2) {
      detail::fail<FileError>(name, ": has ", shape().size(),
                              " axes; reshape it to a row per sample");
    }
    if (cols() == 0 || cols() > detail::most_columns) {
      detail::fail<FileError>(name, ": has ", cols(), " columns; it must have from 1 to ",
                              detail::most_columns);
    }
  }

  [[nodiscard]] Index rows() const { return shape()[0]; }
  [[nodiscard]] Index cols() const { return shape().size() == 2 ? shape()[1] : 1; }

  void read(Index first, View<S> out) const {
    if (out.rows() == 0) return;
    detail::check_columns(out.cols(), cols(), "out");
    for (const Index row : {first, first + out.rows() - 1})
      detail::check_row_index(row, rows(), file_->name());
    if (file_->header().fortran_order) {
      Vector<S> column(out.rows());
      for (Index j = 0; j < cols(); ++j) {
        read_items(j * rows() + first, out.rows(), column.data());
        out.col(j) = column;
      }
    } else if (out.outerStride() == cols()) {
      read_items(first * cols(), out.size(), out.data());
    } else {
      for (Index i = 0; i < out.rows(); ++i) read_items((first + i) * cols(), cols(), &out(i, 0));
    }
  }

  void gather(std::span<const Index> indices, View<S> out) const {
    detail::check_one_per_row(std::ssize(indices), out.rows(), "indices");
    for (Index i = 0; i < out.rows(); ++i) read(indices[i], out.middleRows(i, 1));
  }

 private:
  [[nodiscard]] const std::vector<Index>& shape() const { return file_->header().shape; }

  void read_items(Index first, Index count, S* out) const {
    file_->read_items(first, count, [&](std::string_view bytes, Index done) {
      detail::decode_npy_numbers(file_->header(), bytes, out + done);
    });
  }

  std::shared_ptr<const detail::NpyFile> file_;
};

/// All rows of a file that `NpyRows` takes.
template <Real S>
Matrix<S> read_npy(const std::filesystem::path& path) {
  const NpyRows<S> source(path);
  detail::check_matrix_fits<S>(source.rows(), source.cols(), path.string());
  Matrix<S> rows(source.rows(), source.cols());
  source.read(0, rows);
  return rows;
}

/// Labels from a vector of integers, strings, or floats that are whole. Throws FileError.
inline Labels read_npy_labels(const std::filesystem::path& path) {
  const detail::NpyFile file(path);
  const detail::NpyHeader& header = file.header();
  if (header.shape.empty() || header.shape[0] != header.count) {
    detail::fail<FileError>(file.name(), ": must hold one label for each row, in one column");
  }
  Labels labels;
  labels.reserve(header.count);
  file.read_items(0, header.count, [&](std::string_view bytes, Index /*done*/) {
    for (; !bytes.empty(); bytes.remove_prefix(header.item_size)) {
      const std::string_view item = bytes.substr(0, header.item_size);
      if (header.kind != 'f') {
        labels.push_back(detail::npy_text(header, item));
        continue;
      }
      const double value = detail::npy_number(header, item);
      if (!detail::is_finite(value) || std::abs(value) > 0x1p62 || value != std::floor(value)) {
        detail::fail<FileError>(file.name(), ": row ", labels.size(), " is ", value,
                                "; a label must be a whole number or text");
      }
      labels.push_back(static_cast<std::int64_t>(value));
    }
  });
  return labels;
}

/// Writes rows in their own precision, a block at a time, through `write_file`.
template <RowData X>
void write_npy(const std::filesystem::path& path, const X& rows) {
  using S = typename X::Scalar;
  const detail::Rows<S> source(rows);
  write_file(path, [&](std::ostream& out) {
    out << detail::encode_npy_header(detail::npy_type<S>(), {source.rows(), source.cols()});
    source.in_blocks([&](const Matrix<S>& block, Index /*first*/) {
      out << detail::bytes_of(std::span(block.data(), block.size()));
    });
  });
}

}  // namespace mensura
