#pragma once

#include <set>

#include <mensura/data/comparisons.hpp>

#include "matcher_parts.hpp"

// Which columns of the tables a matcher reads, and which of two tables' columns are the same.

namespace mensura::detail {

/// Whether the rows are records: some column holds names or other text, and they are no embeddings
/// with a caption.
bool holds_records(const DataFrame& table, const EncoderOptions& options);

/// Whether most of the similar `pairs` share more of their tokens than nine random pairs in ten, as
/// duplicates do, and rows of one class do not.
bool are_duplicates(const DataFrame& table, const Pairs& pairs);

/// The `MatcherParts::names` of these tables. `queries` is null for one. Throws DataError if none
/// is left, or there are too many.
std::array<std::vector<std::string>, 2> field_names(const DataFrame& documents,
                                                    const DataFrame* queries,
                                                    const EncoderOptions& options, Report& report);

}  // namespace mensura::detail
