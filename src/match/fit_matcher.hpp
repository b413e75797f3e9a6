#pragma once

#include "fit_judge.hpp"
#include "matcher_parts.hpp"
#include "weight_descent.hpp"

// Learns the token weights and the judge of a `Matcher`.

namespace mensura::detail {

/// Fills `parts`, which has its names. `queries` is null for one table. If it is stopped, `parts`
/// has the steps that were finished, and the first of those is plain TF-IDF.
void fit_parts(MatcherParts& parts, const DataFrame& documents, const DataFrame* queries,
               const KnownPairs& answers, const Control& control, Report& report);

}  // namespace mensura::detail
