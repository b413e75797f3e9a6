#pragma once

#include <optional>

#include <mensura/learn/linear_fit.hpp>
#include <mensura/metric/euclidean.hpp>
#include <mensura/search/neighbour_index.hpp>

namespace mensura {

/// Local Fisher discriminant analysis (Sugiyama, 2007): Fisher's ratio, in which only class-mates
/// that are near each other are drawn together. Each direction weighs as the root of its ratio.
struct Lfda {
  /// The output dimension. Automatic: the rank of the rows.
  std::optional<Index> dimensions{};
  /// A row's local scale is the distance to its k-th nearest neighbour in its class.
  Index k = 7;
  /// From 0 to 1: how far the scatter within classes moves towards the identity. Automatic:
  /// dimensions / (dimensions + samples).
  std::optional<double> shrinkage{};
  /// How the columns are scaled before learning. Automatic: standardised, unless the rows are
  /// sparse.
  Scaling scaling = Scaling::automatic;
  /// A class with more rows than this is dealt at random into groups, and near class-mates are
  /// sought within each. Automatic: 8 million / rows, and at least 256, so that time grows with the
  /// rows.
  std::optional<Index> group_size{};

  /// Costs rows x (group_size + inputs) x inputs. Throws OptionError or DataError.
  template <RowData X>
  [[nodiscard]] Fitted<Mahalanobis<typename X::Scalar>> fit(const X& rows, const Labels& labels,
                                                            const Control& control = {}) const;
};

namespace detail {

/// Row i is the sum over j of A_ij (x_i - x_j), for the affinity A_ij = exp(-D_ij / (s_i s_j)) with
/// local scales s. The affinities exist only a block at a time.
template <Real T>
Matrix<T> affinity_offsets(const Matrix<T>& points, Index k, const Control& control) {
  const Matrix<T> nearest = NeighbourIndex(Euclidean<T>(points.cols()), points, control)
                                .search_self(k, control)
                                .distances;
  const RowVector<T> inverse_scales =
      nearest.rightCols(1).transpose().cwiseMax(1e-100).cwiseInverse();
  const Packed<T> columns(points.transpose());
  const Packed<T> rows(points);
  Matrix<T> offsets(points.rows(), points.cols());
  for_each_block(points.rows(), 4 * tile_rows, Workers(control), [&](Block block) {
    const auto own = points.middleRows(block.first, block.size);
    auto out = offsets.middleRows(block.first, block.size);
    Scratch<T> affinities(block.size, points.rows());
    multiply(own, columns, *affinities, Write::assign, Term::squared_difference);
    for (Index i = 0; i < block.size; ++i) {
      affinities->row(i).array() *= inverse_scales.array();
      simd::similarity_kernels<T>().decay(&(*affinities)(i, 0), inverse_scales[block.first + i],
                                          points.rows());
    }
    multiply(*affinities, rows, out);
    for (Index i = 0; i < block.size; ++i)
      out.row(i) = affinities->row(i).sum() * own.row(i) - out.row(i);
  });
  return offsets;
}

template <Real S>
Fitted<Mahalanobis<S>> fit_lfda(const Lfda& options, const Rows<S>& rows, const Labels& labels,
                                const Control& control) {
  check_at_least(options.k, 1, "Lfda::k");
  check_at_least(options.group_size, 2 * (static_cast<double>(options.k) + 1), "Lfda::group_size");
  check_between(options.shrinkage, 0, 1, "Lfda::shrinkage");
  LinearFit<S> fit(options, rows, control);
  check_class_mates(labels, fit.rows(), fit.report());

  return fit.run([&] {
    // A scatter, half the weighted sum of (x_i - x_j)(x_i - x_j)', is X' times each row's weighted
    // sum of x_i - x_j. Pairs of two classes weigh 1 / n: all pairs, less the class-mates.
    const Matrix<double> points = fit.points();
    const Matrix<double> deviations = class_deviations(points, labels);
    const auto count = static_cast<double>(labels.size());
    Scatters sums{points, Matrix<double>::Zero(points.rows(), points.cols())};
    const Index automatic =
        std::max<Index>({8'000'000 / labels.size(), 256, 32 * std::min(options.k, labels.size())});
    const Index group_size = options.group_size.value_or(automatic);
    for (std::vector<Index>& members : labels.rows_by_class()) {
      const Index size = std::ssize(members);
      if (size < 2) continue;
      const Index groups = ceil_divide(size, std::min(group_size, size));
      if (groups > 1) {
        choose(options.group_size, automatic, "group_size", fit.report());
        fit.random().sample_to_front(members, size);
      }
      for (Index g = 0; g < groups; ++g) {
        fit.workers().check_stop();
        const std::span group(members.begin() + g * size / groups,
                              members.begin() + (g + 1) * size / groups);
        const Matrix<double> offsets =
            affinity_offsets(Rows(deviations).gather(group), options.k, control);
        // A group stands for its class, whose rows have that many more class-mates.
        const double weight = (size - 1.0) / (offsets.rows() - 1.0);
        for (Index i = 0; i < offsets.rows(); ++i) {
          const std::span between = row_span(sums.between, group[i]);
          add_scaled(row_span(sums.within, group[i]), weight / size, row_span(offsets, i));
          add_scaled(between, weight * (1 / count - 1.0 / size), row_span(offsets, i));
          add_scaled(between, -size / count, row_span(deviations, group[i]));
        }
      }
    }
    const auto scatter = [&](const Matrix<double>& of) -> Matrix<double> {
      return product(points.transpose(), of, fit.workers()) / count;
    };
    const double shrinkage =
        fit.shrinkage(options.shrinkage, count - static_cast<double>(count_filled_classes(labels)));
    return fit.finish_along_axes(
        fit.discriminants({scatter(sums.between), fit.shrunk(scatter(sums.within), shrinkage)})
            .scaled_vectors(0.5));
  });
}

}  // namespace detail

template <RowData X>
Fitted<Mahalanobis<typename X::Scalar>> Lfda::fit(const X& rows, const Labels& labels,
                                                  const Control& control) const {
  return detail::fit_lfda(*this, detail::Rows(rows), labels, control);
}

}  // namespace mensura
