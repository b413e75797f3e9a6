#pragma once

#include <string>
#include <vector>

#include <mensura/core/version.hpp>

namespace mensura {

/// One part of the log odds that two records match.
struct Reason {
  /// The name of a column.
  std::string about{};
  /// What this part adds to the log odds.
  double log_odds = 0;
  /// The most important words of the column that both records have.
  std::vector<std::string> shared{};
  std::vector<std::string> unshared{};  ///< The most important words that only one of them has.
};

}  // namespace mensura
