#pragma once

#include <mensura/data/sparse_block.hpp>
#include <mensura/store/npz.hpp>

#include "text_table.hpp"

// Matrix Market files, and the archives of scipy.sparse.save_npz.

namespace mensura::detail {

/// Collects a matrix's entries in any order. Those at one place are summed, as SciPy does.
class SparseEntries {
 public:
  SparseEntries(const InputFile& file, Index rows, Index cols)
      : file_(file), rows_(rows), cols_(cols) {
    // A row of zeros takes no byte of the file, but does take memory.
    const auto most_rows = std::max<Index>(1 << 20, 64 * static_cast<Index>(file.size()));
    if (rows < 1 || rows > most_rows || cols < 1 || cols > most_columns)
      file.refuse(concat("claims ", rows, " rows and ", cols, " columns; it may have from 1 to ",
                         most_rows, " and from 1 to ", most_columns));
  }

  void add(Index row, Index column, double value) {
    if (row < 0 || row >= rows_ || column < 0 || column >= cols_)
      file_.refuse(concat("has an entry outside its ", rows_, " rows and ", cols_, " columns"));
    entries_.emplace_back(row * cols_ + column, value);
  }

  SparseBlock<double> finish() && {
    const auto place = &std::pair<Index, double>::first;
    if (!std::ranges::is_sorted(entries_, {}, place)) std::ranges::sort(entries_, {}, place);
    SparseBlock<double> block(cols_);
    auto next = entries_.begin();
    for (Index row = 0; row < rows_; ++row, block.end_row()) {
      while (next != entries_.end() && next->first < (row + 1) * cols_) {
        const Index at = next->first;
        double sum = 0;
        for (; next != entries_.end() && next->first == at; ++next) sum += next->second;
        block.add(at - row * cols_, sum);
      }
    }
    return block;
  }

 private:
  InputFile file_;
  Index rows_;
  Index cols_;
  std::vector<std::pair<Index, double>> entries_;  // By place, row after row.
};

inline bool is_matrix_market(std::string_view start) {
  if (start.starts_with("\xEF\xBB\xBF")) start.remove_prefix(3);
  return is_word(start.substr(0, 14), "%%matrixmarket");
}

/// As NIST defines it: coordinate or array; real, integer or pattern; general, symmetric or
/// skew-symmetric.
inline SparseBlock<double> read_matrix_market(const InputFile& file, const CsvOptions& options) {
  TextTable text(file, {.encoding = options.encoding});
  TextCursor& at = text.body;
  const std::string banner = lower_case(at.take_line());
  const auto says = [&](const char* word) { return banner.find(word) != std::string::npos; };
  if (!is_matrix_market(banner) || !says(" matrix") || says("complex") || says("hermitian"))
    text.refuse(1, "this is no Matrix Market file of a real matrix");
  std::string_view line;
  const auto next_line = [&] {
    do {
      line = trimmed(at.take_line());
    } while (!at.rest.empty() && (line.empty() || line[0] == '%'));
    return !line.empty() && line[0] != '%';
  };
  const auto required = [&]<class T>(std::optional<T> number) {
    if (!number) text.refuse(at.line - 1, "a number is missing; the file is cut short or damaged");
    return *number;
  };
  const auto count = [&] { return required(parse_count(take_word(line))); };

  next_line();
  const Index rows = count();
  const Index cols = count();
  SparseEntries entries(file, rows, cols);
  const bool is_skew = says("skew-symmetric");
  const bool is_mirrored = says("symmetric");
  const bool has_values = !says("pattern");
  const auto add = [&](Index i, Index j) {
    const double value = has_values ? required(parse_number(take_word(line))) : 1;
    entries.add(i, j, value);
    if (is_mirrored && i != j) entries.add(j, i, is_skew ? -value : value);
  };
  if (says("coordinate")) {
    for (Index left = count(); left > 0; --left) {
      next_line();
      const Index i = count() - 1;
      add(i, count() - 1);
    }
  } else {  // Column by column, and only the lower triangle of a symmetric matrix.
    if (!has_values) text.refuse(1, "an array cannot be a pattern");
    for (Index j = 0; j < cols; ++j) {
      for (Index i = is_mirrored ? j + (is_skew ? 1 : 0) : 0; i < rows; ++i) {
        next_line();
        add(i, j);
      }
    }
  }
  if (next_line()) text.refuse(at.line - 1, "there are more entries than the header says");
  return std::move(entries).finish();
}

inline bool is_sparse_archive(const ZipDirectory& directory) {
  return find_array(directory, "format") != nullptr && find_array(directory, "shape") != nullptr &&
         find_array(directory, "data") != nullptr;
}

/// In the formats csr, csc and coo.
inline SparseBlock<double> read_sparse_archive(const InputFile& file,
                                               const ZipDirectory& directory) {
  const auto numbers = [&](const char* name) {
    const ZipMember* const member = find_array(directory, name);
    if (member == nullptr) file.refuse(concat("is a sparse matrix without its array ", name));
    const std::string bytes = read_npz_member(file, *member);
    const NpyHeader header = parse_npy_header(bytes, bytes.size(), file.name());
    if (header.is_text()) file.refuse("holds text, not numbers");
    std::vector<double> values(header.count);
    decode_npy_numbers(header, std::string_view(bytes).substr(header.data_offset), values.data());
    return values;
  };
  const auto index = [](double value) {
    return is_finite(value) && std::abs(value) < 0x1p53 ? static_cast<Index>(value) : -1;
  };
  Bundle bundle;
  read_array(file, *find_array(directory, "format"), bundle);
  const std::string format = naming_file(file, [&] { return bundle.text("format"); });
  const std::vector<double> shape = numbers("shape");
  if (shape.size() != 2 || (format != "csr" && format != "csc" && format != "coo"))
    file.refuse("is a sparse matrix of a kind that is not read; save it after tocsr()");

  SparseEntries entries(file, index(shape[0]), index(shape[1]));
  const std::vector<double> values = numbers("data");
  const std::vector<double> inner = numbers(format == "coo" ? "col" : "indices");
  const std::vector<double> outer = numbers(format == "coo" ? "row" : "indptr");
  const bool is_whole = format == "coo"
                            ? outer.size() == values.size()
                            : !outer.empty() && index(outer.back()) == std::ssize(values);
  if (!is_whole || inner.size() != values.size()) file.refuse("is cut short or damaged");
  for (Index n = 0, line = 0; n < std::ssize(values); ++n) {
    if (format == "coo") line = index(outer[n]);
    while (format != "coo" && line + 1 < std::ssize(outer) && index(outer[line + 1]) <= n) ++line;
    format == "csc" ? entries.add(index(inner[n]), line, values[n])
                    : entries.add(line, index(inner[n]), values[n]);
  }
  return std::move(entries).finish();
}

}  // namespace mensura::detail
