#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <mensura/core/report.hpp>

#include "agreement.hpp"
#include "date_order.hpp"
#include "find_type.hpp"
#include "mean_targets.hpp"

// Learns the coder of one column from the training rows.

namespace mensura::detail {

/// By the options, else by what the column declares, else by its `cells`.
ColumnType type_of(const DataFrame& table, const std::string& name, const std::vector<Value>& cells,
                   const EncoderOptions& options);

DateStyle date_style_of(const DataFrame& table, const std::string& name,
                        const EncoderOptions& options);

/// With the gaps that `options` name.
std::vector<Value> cells_of(const DataFrame& table, const std::string& name,
                            const EncoderOptions& options);

/// Learns the scale and the known categories of `coder` anew from some of its training `cells`. It
/// keeps its outputs.
void refit_column(ColumnCoder& coder, const std::vector<Value>& cells,
                  const EncoderOptions& options);

/// -1 for a category that is not known.
std::vector<Index> levels_of(const ColumnCoder& coder, const std::vector<Value>& cells);

/// If the column has many categories, they become their mean `ballots`, at a variance of 1.
void fit_means(ColumnCoder& coder, const std::vector<Value>& cells, const Ballots& ballots);

Warning unused_id(const std::string& name);

/// `ballots` may be null. Throws DataError at a cell that is not of the column's type.
ColumnCoder fit_column(const DataFrame& table, const std::string& name, const Ballots* ballots,
                       const EncoderOptions& options, Report& report);

}  // namespace mensura::detail
