#pragma once

#include <mensura/match/reason.hpp>

#include "../table/explain_words.hpp"
#include "judged_pairs.hpp"
#include "matcher_parts.hpp"

// Why two records match, and what their distance comes from.

namespace mensura::detail {

/// The cells of one record, by field.
std::vector<std::string> texts_of(const DataFrame& table, const FieldColumns& columns, Index row);

/// They sum to the `log_odds` of the pair, which has these `texts` and these weights of the judge's
/// stages. The weightiest come first.
std::vector<Reason> reasons_for(const MatcherParts& parts, const TablePair& tables, Index query,
                                Index document,
                                const std::array<std::vector<std::string>, 2>& texts,
                                const std::array<double, 3>& stages, double log_odds);

/// Of the squared distances between records 0 and 1 of `texts`, 2 and 3, and so on.
Explanation explain_records(const MatcherParts& parts,
                            const std::vector<std::vector<std::string>>& texts);

}  // namespace mensura::detail
