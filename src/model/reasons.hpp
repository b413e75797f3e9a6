#pragma once

#include <mensura/table/explain.hpp>

#include "state.hpp"

// Which columns make a known row near to a query.

namespace mensura::detail {

/// Throws OptionError unless the known rows keep the cells of all inputs.
void check_inputs_are_kept(const Model& model);

/// Fills `agree` and `differ`, with up to `count` columns each, for the neighbours in `answers`.
template <Real S>
void add_reasons(const Model& model, const Partition<S>& partition, const Rows<S>& queries,
                 Index count, std::span<Prediction> answers, const Control& control);

}  // namespace mensura::detail
