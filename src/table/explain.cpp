#include <cmath>
#include <map>

#include <mensura/table/explain.hpp>

#include "../instances/search.hpp"

namespace mensura::detail {
namespace {

/// Walks from row a to row b by changing one column at a time. A column is credited with
/// (e(after) - e(before)) . (e(b) - e(a)), for the embedding e. Those amounts sum to the squared
/// distance, and their mean over all orders is the Shapley value. It borrows the metric and the
/// columns.
template <Real S>
class Walk {
 public:
  /// `ends` has the two rows.
  Walk(const AnyMetric<S>& metric, const Points<S>& ends, const std::vector<EncodedColumn>& columns)
      : metric_(&metric),
        columns_(&columns),
        ends_(Points<S>(ends).matrix()),
        is_sparse_(ends.is_sparse()),
        embedded_(embed_rows(metric, Rows(ends), 1).template cast<double>()) {
    embedded_.row(1) -= embedded_.row(0);
  }

  /// The credits of the columns in which the rows differ, summed over a random order and its
  /// reverse. That removes most of the sampling error.
  [[nodiscard]] std::map<Index, double> credits(Random random) const {
    std::vector<Index> order = first_indices(std::ssize(*columns_));
    std::erase_if(order, [&](Index c) { return std::ranges::equal(cells(0, c), cells(1, c)); });
    random.sample_to_front(order, std::ssize(order));
    std::map<Index, double> sums;
    add_credits(order, sums);
    std::ranges::reverse(order);
    add_credits(order, sums);
    return sums;
  }

 private:
  [[nodiscard]] std::span<const S> cells(Index end, Index c) const {
    return row_span(ends_, end).subspan((*columns_)[c].first, (*columns_)[c].width);
  }

  void add_credits(std::span<const Index> order, std::map<Index, double>& sums) const {
    RowVector<S> current = ends_.row(0);
    std::vector<S> buffer(embedded_.cols());
    double reached = 0;
    for_each_block(std::ssize(order), rows_per_block, 1, [&](Block block) {
      Points<S> steps = is_sparse_ ? Points<S>(SparseBlock<S>(ends_.cols()))
                                   : Points<S>(Matrix<S>(block.size, ends_.cols()));
      for (Index i = 0; i < block.size; ++i) {
        const Index c = order[block.first + i];
        std::ranges::copy(cells(1, c), &current[(*columns_)[c].first]);
        if (steps.sparse) steps.sparse->add_row(std::span<const S>(values_of(current)));
        if (!steps.sparse) steps.dense.row(i) = current;
      }
      const Points<S> points = embed_points(*metric_, Rows(steps), 1);
      for (Index i = 0; i < block.size; ++i) {
        double along = 0;
        for (Index k = 0; const S value : points.whole_row(i, buffer)) {
          along += (value - embedded_(0, k)) * embedded_(1, k);
          ++k;
        }
        sums[order[block.first + i]] += along - std::exchange(reached, along);
      }
    });
  }

  const AnyMetric<S>* metric_;
  const std::vector<EncodedColumn>* columns_;
  Matrix<S> ends_;
  bool is_sparse_;
  Matrix<double> embedded_;  // e(a), and e(b) - e(a).
};

}  // namespace

template <Real S>
Explanation explain_pairs(const AnyMetric<S>& metric, const Points<S>& ends, Index walks,
                          const ColumnGroups& groups, const Control& control) {
  const std::vector<EncodedColumn> columns = groups.over(metric.input_dimension());
  std::vector<std::map<Index, double>> credits(walks);
  for_each_block(walks, 1, Workers(control), [&](Block walk) {
    credits[walk.index] =
        Walk<S>(metric, ends.middle_rows(2 * walk.index % ends.rows(), 2), columns)
            .credits(Random(control.seed + walk.index));
  });

  std::vector<std::pair<double, Index>> by_size;  // Minus the column's sum, and its number.
  for (Index c = 0; c < std::ssize(columns); ++c) by_size.emplace_back(0, c);
  double total = 0;
  for (const std::map<Index, double>& of_walk : credits) {
    for (const auto& [c, credit] : of_walk) {
      by_size[c].first -= credit;
      total += credit;
    }
  }
  if (!is_finite(total)) fail<DataError>("rows: their squared distance overflows");
  std::sort(by_size.begin(), by_size.end());
  Explanation explanation{std::sqrt(std::max(total, 0.0) / static_cast<double>(2 * walks))};
  for (const auto& [minus_sum, c] : by_size)
    explanation.shares.push_back(
        {columns[c].name, total > 0 && minus_sum != 0 ? -minus_sum / total : 0});
  return explanation;
}
MENSURA_INSTANTIATE(explain_pairs);

}  // namespace mensura::detail
