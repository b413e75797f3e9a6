#pragma once

#include "judge.hpp"

// What the records themselves say of their fields, with no labels.

namespace mensura::detail {

struct FieldAgreement {
  std::vector<float> weights{};
  /// In log odds. They are 0 unless the field tells apart records that are otherwise alike, as a
  /// state does two cities.
  std::vector<double> disagreement_penalties{};
  std::vector<double> conflict_penalties{};  ///< In log odds. In one table they are 0.
  double cut = 0.5;  ///< The cosine at which a pair is as likely a match as not.
};

/// The tables must have been weighed, with all fields alike.
FieldAgreement estimate_agreement(const TablePair& tables, std::uint64_t seed,
                                  const Workers& workers);

}  // namespace mensura::detail
