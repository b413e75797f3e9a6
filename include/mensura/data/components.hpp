#pragma once

#include <algorithm>
#include <vector>

#include <mensura/core/random.hpp>

namespace mensura::detail {

/// The connected components of a graph whose edges come one at a time: union-find, with path
/// halving.
class Components {
 public:
  explicit Components(Index nodes) : parents_(first_indices(nodes)) {}

  void join(Index a, Index b) {
    a = first_of(a);
    b = first_of(b);
    parents_[std::max(a, b)] = std::min(a, b);
  }

  /// The lowest node of this one's component.
  Index first_of(Index node) {
    while (parents_[node] != node) node = parents_[node] = parents_[parents_[node]];
    return node;
  }

 private:
  std::vector<Index> parents_;
};

}  // namespace mensura::detail
