#pragma once

#include <memory>
#include <mutex>

#include <mensura/core/labels.hpp>
#include <mensura/core/rows.hpp>
#include <mensura/io/file.hpp>
#include <mensura/io/npy_format.hpp>

namespace mensura {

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
      : name_(path.string()), file_(std::make_shared<File>()) {
    file_->stream = detail::open_to_read(path);
    const std::streamoff size = file_->stream.seekg(0, std::ios::end).tellg();
    if (size < 0) detail::fail<FileError>(name_, ": must be a file, not a pipe");
    std::string start(std::min<std::size_t>(size, detail::longest_npy_header), '\0');
    read_bytes(0, start);
    header_ = detail::parse_npy_header(start, size, name_);
    if (header_.is_text()) detail::fail<FileError>(name_, ": holds text, not numbers");
    if (header_.shape.size() == 1) header_.shape.push_back(1);
    if (header_.shape.size() != 2) {
      detail::fail<FileError>(name_, ": has ", header_.shape.size(),
                              " axes; reshape it to a row per sample");
    }
    if (cols() == 0) detail::fail<FileError>(name_, ": has no columns");
  }

  [[nodiscard]] Index rows() const { return header_.shape[0]; }
  [[nodiscard]] Index cols() const { return header_.shape[1]; }

  void read(Index first, View<S> out) const {
    if (out.rows() == 0) return;
    detail::check_columns(out.cols(), cols(), "out");
    detail::check_row_index(first, rows(), name_);
    detail::check_row_index(first + out.rows() - 1, rows(), name_);
    if (header_.fortran_order) {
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
  struct File {
    std::mutex lock;
    std::ifstream stream;
  };

  void read_bytes(std::size_t offset, std::string& bytes) const {
    const std::scoped_lock guard(file_->lock);
    file_->stream.clear();
    if (!file_->stream.seekg(static_cast<std::streamoff>(offset))
             .read(bytes.data(), std::ssize(bytes))) {
      detail::fail<FileError>(name_, ": cannot be read at byte ", offset);
    }
  }

  void read_items(Index first, Index count, S* out) const {
    constexpr Index chunk = 1 << 16;
    std::string bytes;
    for (Index done = 0; done < count; done += chunk) {
      bytes.resize(std::min(chunk, count - done) * header_.item_size);
      read_bytes(header_.data_offset + (first + done) * header_.item_size, bytes);
      detail::decode_npy_numbers(header_, bytes, out + done);
    }
  }

  std::string name_;
  std::shared_ptr<File> file_;
  detail::NpyHeader header_;
};

/// All rows of a file that `NpyRows` takes.
template <Real S>
Matrix<S> read_npy(const std::filesystem::path& path) {
  const NpyRows<S> source(path);
  detail::check_memory(static_cast<double>(source.rows()) * source.cols() * sizeof(S),
                       path.string());
  Matrix<S> rows(source.rows(), source.cols());
  source.read(0, rows);
  return rows;
}

/// Labels from a vector of integers, strings, or floats that are whole. Throws FileError.
inline Labels read_npy_labels(const std::filesystem::path& path) {
  const std::string name = path.string();
  const std::string bytes = detail::read_file(path, detail::physical_memory() / 4);
  const detail::NpyHeader header = detail::parse_npy_header(bytes, bytes.size(), name);
  if (header.shape.empty() || header.shape[0] != header.count) {
    detail::fail<FileError>(name, ": must hold one label for each row, in one column");
  }
  Labels labels;
  for (Index row = 0; row < header.count; ++row) {
    const auto item = std::string_view(bytes).substr(header.data_offset + row * header.item_size,
                                                     header.item_size);
    if (header.kind != 'f') {
      labels.push_back(detail::npy_text(header, item));
      continue;
    }
    const double value = detail::npy_number(header, item);
    if (!detail::is_finite(value) || std::abs(value) > 0x1p62 || value != std::floor(value)) {
      detail::fail<FileError>(name, ": row ", row, " is ", value,
                              "; a label must be a whole number or text");
    }
    labels.push_back(static_cast<std::int64_t>(value));
  }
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
