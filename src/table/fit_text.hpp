#pragma once

#include <mensura/prepare/principal_axes.hpp>
#include <mensura/regress/sparse_ridge.hpp>
#include <mensura/table/value.hpp>

#include "../instances/search.hpp"
#include "mean_targets.hpp"
#include "text_coder.hpp"

// Learns a `TextCoder`.

namespace mensura::detail {

/// Its axes have a summed variance of 1, and so have its predictions, for which `ballots` is not
/// null. Null if the texts share no token, or are all alike.
std::shared_ptr<const TextCoder> fit_text(const std::vector<Value>& cells, const Ballots* ballots,
                                          const Workers& workers);

/// rows x predictions: the outputs that the coder would have without each row's fold.
Matrix<float> held_out_predictions(const TextCoder& coder, const std::vector<Value>& cells,
                                   const MeanFolds& folds, const Workers& workers);

}  // namespace mensura::detail
