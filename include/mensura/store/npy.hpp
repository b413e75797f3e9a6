#pragma once

#include <memory>

#include <mensura/store/array_file.hpp>
#include <mensura/store/file.hpp>

namespace mensura {

/// The rows of a .npy file, read as they are asked for: a `RowSource` for data larger than memory.
///
/// It takes any float, integer or bool type, either byte order and either storage order, though
/// `gather` is slow in Fortran order. A 1-D array is one column. Copies share the open file.
/// Reading throws FileError once the file has been written to.
template <Real S>
class NpyRows : public detail::ArrayRows<S> {
 public:
  /// Throws FileError unless the file is a whole .npy file of numbers, with one or two axes.
  explicit NpyRows(const InputFile& file)
      : detail::ArrayRows<S>(std::make_shared<const detail::ArrayFile>(file)) {}
};

/// All rows of a file that `NpyRows` takes.
template <Real S>
Matrix<S> read_npy(const InputFile& file) {
  const NpyRows<S> source(file);
  detail::check_matrix_fits<S>(source.rows(), source.cols(), file.name());
  Matrix<S> rows(source.rows(), source.cols());
  source.read(0, rows);
  return rows;
}

/// Labels from a vector of integers, strings, or floats that are whole. Throws FileError.
inline Labels read_npy_labels(const InputFile& file) {
  return detail::ArrayFile(file).labels(false);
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
