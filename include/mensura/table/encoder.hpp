#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <mensura/core/parallel.hpp>
#include <mensura/core/scratch.hpp>
#include <mensura/table/coder_bundle.hpp>
#include <mensura/table/fit_column.hpp>

namespace mensura {

struct FittedEncoder;

/// Turns a table of numbers, categories, dates and gaps into rows whose columns share one unit: a
/// learner should scale them uniformly, as `fit_table` sees to. It is an immutable value, and is
/// saved with a metric as `Metadata::encoder`.
///
/// It finds columns by name, and needs only those that have outputs. Each `encode` throws DataError
/// if one of those is missing, or at a cell that is not of its column's type.
class TableEncoder {
 public:
  /// Learns from `table`, which should hold training rows only. Throws OptionError, or DataError at
  /// a stray word among numbers or dates, or if no column is left to use.
  MENSURA_LAZY
  static FittedEncoder fit(const DataFrame& table, const EncoderOptions& options = {});

  /// The same encoder, with a warning of each column that alone gives the `supervision` away.
  template <OneOf<Labels, Targets> Supervision>
  static FittedEncoder fit(const DataFrame& table, const Supervision& supervision,
                           const EncoderOptions& options = {});

  MENSURA_LAZY
  static TableEncoder from_bundle(const Bundle& bundle) {
    return TableEncoder(detail::coders_from_bundle(bundle));
  }

  MENSURA_LAZY
  [[nodiscard]] Bundle to_bundle() const { return detail::coders_to_bundle(*coders_); }

  /// All those of the training table, in its order.
  [[nodiscard]] std::vector<EncodedColumn> columns() const {
    std::vector<EncodedColumn> all;
    Index first = 0;
    for (const detail::ColumnCoder& coder : coders_->columns) {
      all.push_back({coder.name, coder.type, first, coder.width()});
      first += coder.width();
    }
    return all;
  }

  [[nodiscard]] Index output_dimension() const { return outputs_; }

  /// rows x outputs.
  template <Real S = float>
  [[nodiscard]] Matrix<S> encode(const DataFrame& table, const Control& control = {}) const {
    const std::vector<const DataFrame::Column*> sources = columns_in(table);
    detail::check_matrix_fits<S>(table.rows(), outputs_, table.source());
    Matrix<S> rows(table.rows(), outputs_);
    detail::for_each_block(table.rows(), 256, detail::Workers(control), [&](detail::Block block) {
      for (Index i = block.first; i < block.first + block.size; ++i)
        encode_row([&](Index j) { return (*sources[j])[i]; }, [&] { return table.place(i); },
                   &rows(i, 0));
    });
    return rows;
  }

  /// From a matrix that has all the training table's columns, in order, and NaN for a gap.
  template <DenseRows X>
  [[nodiscard]] Matrix<typename X::Scalar> encode(const X& matrix,
                                                  const Control& control = {}) const {
    return encode<typename X::Scalar>(DataFrame(matrix), control);
  }

  /// 1 x outputs. A gap must be given as one, so that a misspelt name is not taken for it.
  template <Real S = float>
  [[nodiscard]] Matrix<S> encode(const Record& record) const {
    const auto cell = [&](Index j) {
      const auto entry = record.find(coders_->columns[j].name);
      if (entry != record.end()) return entry->second;
      detail::fail<DataError>("record: has no value for ",
                              detail::quoted_text(coders_->columns[j].name),
                              "; give an empty one for a gap");
    };
    Matrix<S> row(1, outputs_);
    encode_row(cell, [] { return "record"; }, row.data());
    return row;
  }

  /// For each column that has some, the count of the gaps or categories that the training rows
  /// did not prepare the encoder for.
  MENSURA_LAZY
  [[nodiscard]] std::vector<Warning> unseen_values(const DataFrame& table) const {
    const std::vector<const DataFrame::Column*> sources = columns_in(table);
    Report report;
    for (std::size_t j = 0; j < sources.size(); ++j) {
      const detail::ColumnCoder& coder = coders_->columns[j];
      // With a pool, a category that is not known is as expected.
      if (sources[j] == nullptr || coder.numbers.has_gaps || coder.categories.has_pool()) continue;
      Index count = 0;
      for (Index i = 0; i < table.rows(); ++i) {
        const Value value = marks_.apply((*sources[j])[i]);
        count += (coder.has_categories() ? !coder.categories.level_of(value, coder.type)
                                         : value.is_gap())
                     ? 1
                     : 0;
      }
      detail::warn(report, Warning::Kind::unseen_values, count,
                   detail::concat(
                       table.source(), ", column ", detail::quoted_text(coder.name),
                       coder.has_categories()
                           ? ": cells of a category that training did not have"
                           : ": gaps, which training did not have, and which count as the median"));
    }
    return report.warnings;
  }

  template <std::same_as<TableEncoder> Same>
  friend bool operator==(const TableEncoder& a, const Same& b) {
    return a.to_bundle() == b.to_bundle();
  }

 private:
  explicit TableEncoder(detail::TableCoders coders)
      : coders_(std::make_shared<const detail::TableCoders>(std::move(coders))),
        marks_(coders_->missing) {
    for (const detail::ColumnCoder& coder : coders_->columns) outputs_ += coder.width();
  }

  MENSURA_LAZY
  static FittedEncoder learn(const DataFrame& table, const detail::Ballots* ballots,
                             const EncoderOptions& options);

  /// For each of this encoder's columns, that of `table`; null if it has no outputs.
  MENSURA_LAZY
  [[nodiscard]] std::vector<const DataFrame::Column*> columns_in(const DataFrame& table) const {
    const std::vector<detail::ColumnCoder>& coders = coders_->columns;
    if (!table.has_names() && table.cols() != std::ssize(coders))
      detail::fail<DataError>(table.source(), ": has ", table.cols(),
                              " columns, but the encoder takes ", coders.size());
    std::vector<const DataFrame::Column*> sources;
    for (const detail::ColumnCoder& coder : coders) {
      const std::string& name = table.has_names() ? coder.name : table.names()[sources.size()];
      sources.push_back(coder.width() > 0 ? &table.column(name) : nullptr);
    }
    return sources;
  }

  template <std::invocable<Index> Cell, std::invocable Where, Real S>
  void encode_row(const Cell& cell, const Where& place, S* out) const {
    detail::ScratchBuffer<double> wide(outputs_);
    for (Index j = 0, first = 0; j < std::ssize(coders_->columns); ++j) {
      const detail::ColumnCoder& coder = coders_->columns[j];
      if (coder.width() > 0) coder.encode(marks_.apply(cell(j)), &wide[first], place);
      first += coder.width();
    }
    for (Index k = 0; k < outputs_; ++k) out[k] = static_cast<S>(wide[k]);
  }

  detail::Shared<detail::TableCoders> coders_;
  detail::GapMarks marks_;
  Index outputs_ = 0;
};

/// The report's notes count the columns of each type, and the gaps.
struct FittedEncoder {
  TableEncoder encoder;
  Report report;
};

template <class>
FittedEncoder TableEncoder::learn(const DataFrame& table, const detail::Ballots* ballots,
                                  const EncoderOptions& options) {
  detail::check_between(options.max_width, 8, detail::most_category_outputs,
                        "EncoderOptions::max_width");
  detail::check_at_least(options.min_count, 1, "EncoderOptions::min_count");
  if (table.rows() == 0) detail::fail<DataError>(table.source(), ": has no rows, or no columns");
  Report report;
  for (const auto& [name, type] : options.types) {
    if (table.find(name)) continue;
    report.warnings.push_back(
        {Warning::Kind::unknown_name, 1,
         detail::concat(table.source(), ": has no column ", detail::quoted_text(name),
                        " to give the type ", to_string(type))});
  }

  detail::TableCoders coders{{}, options.missing};
  const detail::GapMarks marks(options.missing);
  std::map<ColumnType, Index> counts;
  Index constant = 0;
  Index gaps = 0;
  for (const std::string& name : table.names()) {
    const detail::ColumnCoder& coder =
        coders.columns.emplace_back(detail::fit_column(table, name, ballots, options, report));
    ++counts[coder.type];
    constant += coder.width() == 0 && coder.type != ColumnType::id && coder.type != ColumnType::text
                    ? 1
                    : 0;
    const DataFrame::Column& column = table.column(name);
    for (Index i = 0; i < table.rows() && coder.width() > 0; ++i)
      gaps += marks.apply(column[i]).is_gap() ? 1 : 0;
  }
  const TableEncoder encoder(std::move(coders));
  if (encoder.output_dimension() == 0)
    detail::fail<DataError>(
        table.source(),
        ": each column is constant, an id or free text, so there is no distance to learn");
  detail::warn(report, Warning::Kind::constant_columns, constant, "columns that are constant");

  std::string kinds;
  for (const auto& [type, count] : counts)
    kinds += detail::concat(kinds.empty() ? "" : ", ", to_string(type), ' ', count);
  report.notes.push_back(detail::concat("encoded ", table.cols(), " columns (", kinds, ") as ",
                                        encoder.output_dimension(), " numbers; gaps: ", gaps));
  return {encoder, std::move(report)};
}

template <class>
FittedEncoder TableEncoder::fit(const DataFrame& table, const EncoderOptions& options) {
  return learn(table, nullptr, options);
}

template <OneOf<Labels, Targets> Supervision>
FittedEncoder TableEncoder::fit(const DataFrame& table, const Supervision& supervision,
                                const EncoderOptions& options) {
  detail::check_one_per_row(supervision.size(), table.rows(),
                            std::same_as<Supervision, Labels> ? "labels" : "targets");
  const detail::Ballots ballots(supervision);
  return learn(table, &ballots, options);
}

}  // namespace mensura
