#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <string>
#include <vector>

#include <mensura/core/error.hpp>
#include <mensura/core/types.hpp>

namespace mensura::detail {

/// Which rows are not independent of one another. A model that is tested on the relatives of its
/// training rows looks better than it is. Each list is empty, or has an entry for each row.
struct Relations {
  std::vector<Index> groups{};  ///< Equal for the rows of one patient, say.
  /// Where a row lies in time or, if rows come in runs, in the file: a share, from 0 to 1.
  std::vector<double> order{};
  std::string group_column{};  ///< For the report, if they came from a table.
  std::string time_column{};

  // What the rows themselves show. `find_relations` fills these.
  bool is_complete = false;
  std::vector<Index> copies{};  ///< Equal for the copies of one row.
  std::vector<float> jumps{};   ///< If rows come in runs: how far each is from the one before.

  /// Equal for the rows of one tenant, which are all that vote on one of them.
  std::vector<Index> partitions{};

  [[nodiscard]] bool has_time() const { return !order.empty() && jumps.empty(); }

  /// Sets `order` to the mid-ranks of `times`.
  void set_times(std::span<const double> times) {
    std::vector<double> sorted(times.begin(), times.end());
    std::ranges::sort(sorted);
    order.clear();
    for (const double time : times) {
      const auto [first, end] = std::equal_range(sorted.begin(), sorted.end(), time);
      order.push_back(static_cast<double>((first - sorted.begin()) + (end - sorted.begin())) /
                      static_cast<double>(2 * times.size()));
    }
  }

  /// Whether a leave-one-out score of row `a` must leave out row `b` too.
  [[nodiscard]] bool are_related(Index a, Index b) const {
    constexpr double near_in_order = 0.05;  // A row of a held-out fifth is so far from its edge.
    return a == b || (!groups.empty() && groups[a] == groups[b]) ||
           (!copies.empty() && copies[a] == copies[b]) ||
           (!order.empty() && std::abs(order[a] - order[b]) < near_in_order);
  }

  [[nodiscard]] Relations select(std::span<const Index> rows) const {
    const auto some = [&]<class T>(const std::vector<T>& all) {
      std::vector<T> kept;
      for (std::size_t i = 0; i < rows.size() && !all.empty(); ++i) kept.push_back(all[rows[i]]);
      return kept;
    };
    return {some(groups), some(order),  group_column, time_column,
            is_complete,  some(copies), some(jumps),  some(partitions)};
  }

  /// For a report: how such rows are held out.
  [[nodiscard]] std::string description() const {
    const auto source = [](const std::string& column) {
      return column.empty() ? "" : " in column " + quoted_text(column);
    };
    std::string text = "hold-outs take rows at random";
    if (has_time()) text = "hold-outs take the latest rows, by their time" + source(time_column);
    if (!jumps.empty()) text = "consecutive rows are alike, so hold-outs take contiguous runs";
    if (!groups.empty()) text += ", and keep together each group" + source(group_column);
    if (!copies.empty()) text += ", and keep together the copies of a row";
    return partitions.empty() ? text : text + "; a row sees only its own partition";
  }
};

}  // namespace mensura::detail
