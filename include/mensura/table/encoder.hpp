#pragma once

#include <vector>

#include <mensura/core/control.hpp>
#include <mensura/core/report.hpp>
#include <mensura/data/targets.hpp>
#include <mensura/table/column_type.hpp>
#include <mensura/table/data_frame.hpp>

namespace mensura {

class Bundle;
class Tags;

namespace detail {
struct TableCoders;
struct MeanFolds;
}  // namespace detail

struct FittedEncoder;

/// Turns a table of numbers, categories, dates, text and gaps into rows whose columns share one
/// unit: a learner should scale them uniformly, as `fit_table` sees to. It is an immutable value,
/// and is saved with a metric as `Metadata::encoder`.
///
/// It finds columns by name, and needs only those that have outputs. Each `encode` throws DataError
/// if one of those is missing, or at a cell that is not of its column's type and unit.
class TableEncoder {
 public:
  /// Learns from `table`, which should hold training rows only. Throws OptionError, or DataError at
  /// a stray word among numbers or dates, or if no column is left to use.
  static FittedEncoder fit(const DataFrame& table, const EncoderOptions& options = {});

  /// The same, with a warning of each column that alone gives the supervision away, and with any
  /// `EncoderOptions::mean_targets`.
  static FittedEncoder fit(const DataFrame& table, const Labels& labels,
                           const EncoderOptions& options = {});
  /// The same with real targets.
  static FittedEncoder fit(const DataFrame& table, const Targets& targets,
                           const EncoderOptions& options = {});
  /// The same with tags.
  static FittedEncoder fit(const DataFrame& table, const Tags& tags,
                           const EncoderOptions& options = {});

  /// From the arrays of a file. Throws DataError unless they are valid.
  static TableEncoder from_bundle(const Bundle& bundle);
  /// The arrays that a file keeps of it.
  [[nodiscard]] Bundle to_bundle() const;

  /// All columns of the training table, in its order, with their types and outputs.
  [[nodiscard]] std::vector<EncodedColumn> columns() const;

  /// The length of an encoded row.
  [[nodiscard]] Index output_dimension() const { return outputs_; }

  /// rows x outputs.
  template <Real S = float>
  [[nodiscard]] Matrix<S> encode(const DataFrame& table, const Control& control = {}) const;

  /// From a matrix that has all the training table's columns, in order, and NaN for a gap.
  template <DenseRows X>
  [[nodiscard]] Matrix<typename X::Scalar> encode(const X& matrix,
                                                  const Control& control = {}) const {
    return encode<typename X::Scalar>(DataFrame(matrix), control);
  }

  /// 1 x outputs. A gap must be given as one, so that a misspelt name is not taken for it.
  template <Real S = float>
  [[nodiscard]] Matrix<S> encode(const Record& record) const;

  /// For each column that has some, the count of the gaps or categories that the training rows
  /// did not prepare the encoder for.
  [[nodiscard]] std::vector<Warning> unseen_values(const DataFrame& table) const;

  /// For a hold-out: the encoder as if it had seen only `part` of its training table, with each
  /// output in its place. It cannot be saved.
  [[nodiscard]] TableEncoder refit(const DataFrame& part, const EncoderOptions& options) const;

  /// For a learner: puts out-of-fold mean targets and predictions into the `rows` that were encoded
  /// from `table`.
  template <Real S>
  void hold_out_means(const DataFrame& table, const detail::MeanFolds& folds, Matrix<S>& rows,
                      const Control& control) const;

  /// Whether some outputs were learned from the supervision, so that a learner must see them out of
  /// fold.
  [[nodiscard]] bool has_mean_targets() const;

  /// Only for use within the library.
  explicit TableEncoder(detail::TableCoders coders);
  /// The same.
  [[nodiscard]] const detail::TableCoders& coders() const { return *coders_; }

  /// Whether all parameters are equal.
  bool operator==(const TableEncoder& other) const;

 private:
  detail::Shared<detail::TableCoders> coders_;
  Index outputs_ = 0;
};

/// The report's notes count the columns of each type, and the gaps.
struct FittedEncoder {
  TableEncoder encoder;  ///< The learned encoder.
  Report report;         ///< What it found in the columns.
};

}  // namespace mensura
