#pragma once

#include <mensura/read/supervision_files.hpp>

#include "row_list.hpp"

// Files of query, document and perhaps grade.

namespace mensura::detail {

/// Whether two rows have the same inputs.
class RowComparer {
 public:
  RowComparer(const DataFile& first, const DataFile& second) : files_{&first, &second} {}

  bool operator()(Index a, Index b) {
    if (!files_[0]->has_text_or_gaps() && !files_[1]->has_text_or_gaps()) {
      if (arrays_.empty()) arrays_ = {files_[0]->rows<double>(), files_[1]->rows<double>()};
      const Matrix<double> first = arrays_[0].held().with_gaps().gather(std::array{a});
      const Matrix<double> second = arrays_[1].held().with_gaps().gather(std::array{b});
      return std::ranges::equal(values_of(first), values_of(second));
    }
    if (frames_.empty()) frames_ = {files_[0]->frame(), files_[1]->frame()};
    return frames_[0].record(a) == frames_[1].record(b);
  }

 private:
  std::array<const DataFile*, 2> files_;
  std::vector<FileRows<double>> arrays_;
  std::vector<DataFrame> frames_;
};

/// `sides` are the queries and the documents.
FromFile<Matches> matches_in(const InputFile& file, std::array<const DataFile*, 2> sides,
                             const CsvOptions& options);

}  // namespace mensura::detail
