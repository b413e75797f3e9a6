#pragma once

#include <mensura/core/report.hpp>
#include <mensura/table/encoder.hpp>

#include "coder_bundle.hpp"
#include "mean_targets.hpp"

// Learns the coder of one column from the training rows.

namespace mensura::detail {

/// Adds the coder of `column` to `coders`, without any text or mean targets. `ballots` may be null.
/// Throws DataError at a cell that is not of the column's type.
ColumnCoder& fit_column(TableCoders& coders, const DataFrame& table, const ColumnSchema& column,
                        const Ballots* ballots, const EncoderOptions& options, Report& report);

/// Learns the scale and the known categories of `coder`, which is one of `coders`, anew from a
/// `part` of its training table. It keeps its outputs.
void refit_column(ColumnCoder& coder, const TableCoders& coders, const DataFrame& part,
                  const EncoderOptions& options);

/// If the column has many categories, they become their mean `ballots`, at a variance of 1.
void fit_means(ColumnCoder& coder, const std::vector<Index>& levels, const Ballots& ballots);

/// An encoder of these `columns` of `table`, in their order. Those that are no inputs get no
/// outputs.
FittedEncoder fit_columns(const DataFrame& table, const std::vector<ColumnSchema>& columns,
                          const Ballots* ballots, const EncoderOptions& options,
                          const Workers& workers = 1);

}  // namespace mensura::detail
