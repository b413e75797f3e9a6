#pragma once

#include <cmath>
#include <utility>
#include <vector>

#include <mensura/core/labels.hpp>
#include <mensura/core/parallel.hpp>
#include <mensura/core/report.hpp>
#include <mensura/core/rows.hpp>
#include <mensura/core/scaling.hpp>
#include <mensura/core/scratch.hpp>
#include <mensura/core/targets.hpp>

namespace mensura::detail {

/// One pass over `rows`, in a fixed number of parts, so that its result has the same bits at any
/// thread count. `add(block, first_row, partial)` folds a block into a partial result that began
/// as `start`; `merge(total, partial)` joins those, in order.
template <class Source, class Add, class Merge>
Matrix<double> fold_rows(const Source& rows, const Matrix<double>& start, int threads,
                         const Add& add, const Merge& merge) {
  constexpr Index doubles_in_all_parts = Index{1} << 23;
  const Index parts = std::clamp<Index>(doubles_in_all_parts / start.size(), 2, 16);
  if (rows.rows() == 0) return start;
  const Index part_size = round_up(ceil_divide(rows.rows(), parts), rows_per_block);
  std::vector<Matrix<double>> partials(ceil_divide(rows.rows(), part_size), start);
  for_each_block(rows.rows(), part_size, threads, [&](Block part) {
    for_each_block(part.size, rows_per_block, 1, [&](Block block) {
      Scratch<typename Source::Scalar> values(block.size, rows.cols());
      rows.read(part.first + block.first, *values);
      Scratch<double> wide(block.size, rows.cols());
      *wide = values->template cast<double>();
      add(*wide, part.first + block.first, partials[part.index]);
    });
  });
  for (std::size_t part = 1; part < partials.size(); ++part) merge(partials[0], partials[part]);
  return std::move(partials[0]);
}

/// `fold_rows` for a sum of `height` x `width`, over all the team's rows.
template <class Source, class Add>
Matrix<double> sum_over_rows(const Source& rows, Index height, Index width, int threads,
                             const Add& add) {
  Matrix<double> sum =
      fold_rows(rows, Matrix<double>::Zero(height, width), threads, add,
                [](Matrix<double>& total, const Matrix<double>& partial) { total += partial; });
  rows.shard().sum_all(sum);
  return sum;
}

struct ColumnStatistics {
  RowVector<double> mean;
  RowVector<double> spread;  ///< The standard deviation; 0 if the column is constant to rounding.
};

/// Two passes, the first of which is where a fit meets a NaN.
template <Real S>
ColumnStatistics column_statistics(const Rows<S>& rows, int threads) {
  const auto count = static_cast<double>(rows.shard().total);
  Matrix<double> start(3, rows.cols());  // Minus the least, the greatest, and the mean.
  start.colwise() = Eigen::Vector3d(-largest<double>, -largest<double>, 0);
  Matrix<double> extent = fold_rows(
      rows, start, threads,
      [&](const auto& block, Index, Matrix<double>& partial) {
        for (Index i = 0; i < block.rows(); ++i) {
          partial.row(0) = partial.row(0).cwiseMax(-block.row(i));
          partial.row(1) = partial.row(1).cwiseMax(block.row(i));
          partial.row(2) += block.row(i) * (1 / count);
        }
      },
      [](Matrix<double>& total, const Matrix<double>& partial) {
        total.row(0) = total.row(0).cwiseMax(partial.row(0));
        total.row(1) = total.row(1).cwiseMax(partial.row(1));
        total.row(2) += partial.row(2);
      });

  auto bounds = extent.topRows(2);
  auto means = extent.row(2);
  rows.shard().max_all(bounds);
  rows.shard().sum_all(means);
  extent.row(0) *= -1;

  // Deviations are summed as shares of the range, whose squares neither overflow nor underflow.
  const RowVector<double> mean = extent.row(2).cwiseMax(extent.row(0)).cwiseMin(extent.row(1));
  RowVector<double> range = extent.row(1) / 2 - extent.row(0) / 2;
  for (Index j = 0; j < rows.cols(); ++j) {
    const double rounding =
        epsilon<S> * std::abs(mean[j]) / 2 + 1e4 * std::numeric_limits<S>::min();
    if (range[j] <= rounding) range[j] = 0;
  }
  const RowVector<double> inverse = range.unaryExpr([](double r) { return r > 0 ? 1 / r : 0; });
  const Matrix<double> squares = sum_over_rows(
      rows, 1, rows.cols(), threads, [&](const auto& block, Index, Matrix<double>& sum) {
        for (Index i = 0; i < block.rows(); ++i) {
          sum.row(0) += (block.row(i) - mean).cwiseProduct(inverse).cwiseAbs2();
        }
      });
  return {mean, (squares.row(0) / count).cwiseSqrt().cwiseProduct(range)};
}

/// The rows as a learner sees them: checked, centred, scaled, and of root-mean-square length 1,
/// which is what lets one set of step sizes suit all data.
template <Real S>
class TrainingRows {
 public:
  using Scalar = S;

  /// Throws DataError if there are no rows, if all are equal, or at a NaN or an infinity.
  TrainingRows(const Rows<S>& rows, Scaling scaling, int threads, Report& report)
      : rows_(not_empty(rows)),
        statistics_(column_statistics(rows, threads)),
        scaler_(rows.cols()) {
    const RowVector<double>& spread = statistics_.spread;
    const Index varying = (spread.array() > 0).count();
    if (varying == 0) fail<DataError>("rows: all are equal, so there is no distance to learn");
    warn(report, Warning::Kind::constant_columns, cols() - varying, "columns that are constant");

    RowVector<double> scale = RowVector<double>::Ones(cols());
    if (scaling == Scaling::uniform) scale /= length(spread);
    if (scaling == Scaling::standardize) {
      scale = spread.unaryExpr([&](double s) { return s > 0 ? 1 / (s * std::sqrt(varying)) : 0; });
    }
    scaler_ = {statistics_.mean.cast<S>(), scale.cast<S>()};
    if (scaling == Scaling::none) unit_ = length(spread);
  }

  /// Takes over another model's coordinates.
  void use_scaler(Scaler<S> scaler) {
    scaler_ = std::move(scaler);
    const RowVector<double> scale = scaler_.scale().template cast<double>();
    const RowVector<double> offset = statistics_.mean - scaler_.centre().template cast<double>();
    unit_ = std::hypot(length(statistics_.spread.cwiseProduct(scale)),
                       length(offset.cwiseProduct(scale)));
    if (unit_ == 0)
      fail<DataError>("rows: all are equal once scaled, so there is no distance to learn");
  }

  [[nodiscard]] Index rows() const { return rows_.rows(); }
  [[nodiscard]] Index cols() const { return rows_.cols(); }
  [[nodiscard]] Shard shard() const { return rows_.shard(); }

  /// What the model keeps. It gives the rows that the learner sees, times `unit()`.
  [[nodiscard]] const Scaler<S>& scaler() const { return scaler_; }
  [[nodiscard]] double unit() const { return unit_; }

  void read(Index first, View<S> out) const {
    rows_.read(first, out);
    transform(out);
  }

  void gather(std::span<const Index> indices, View<S> out) const {
    rows_.gather(indices, out);
    transform(out);
  }

  [[nodiscard]] Matrix<S> gather(std::span<const Index> indices) const {
    Matrix<S> out(std::ssize(indices), cols());
    gather(indices, out);
    return out;
  }

  [[nodiscard]] Matrix<S> gather_from_team(std::span<const Index> indices) const {
    Matrix<S> out = rows_.gather_from_team(indices);
    View<S> view(out);
    transform(view);
    return out;
  }

 private:
  static Rows<S> not_empty(const Rows<S>& rows) {
    if (rows.shard().total == 0) fail<DataError>("rows: there are none");
    if (rows.cols() == 0) fail<DataError>("rows: they have no columns");
    return rows;
  }

  static double length(const RowVector<double>& values) {
    const double size = values.cwiseAbs().maxCoeff();
    return size > 0 ? size * (values / size).norm() : 0;
  }

  void transform(View<S>& out) const {
    scaler_.apply(out);
    if (unit_ != 1) out *= static_cast<S>(1 / unit_);
  }

  Rows<S> rows_;
  ColumnStatistics statistics_;
  Scaler<S> scaler_;
  double unit_ = 1;
};

/// Throws DataError unless there is a label for each row, and there are two classes. Returns the
/// count of classes that have rows.
template <class Source>
Index check_classes(const Labels& labels, const Source& rows, Report& report) {
  check_one_per_row(labels.size(), rows.rows(), "labels");
  Vector<double> sizes = Vector<double>::Zero(labels.class_count());
  for (const Index code : labels.codes()) ++sizes[code];
  rows.shard().sum_all(sizes);
  const Index classes = (sizes.array() > 0).count();
  if (classes < 2)
    fail<DataError>("labels: all rows are of one class; learning needs at least two");
  warn(report, Warning::Kind::singleton_classes, (sizes.array() == 1).count(),
       "classes of one row");
  return classes;
}

/// Labels that are equal where those of these rows, numbered among all the team's, are.
inline Labels classes_from_team(const Labels& own, std::span<const Index> rows,
                                const Shard& shard) {
  std::vector<double> codes;
  for (const Index row : rows) {
    codes.push_back(
        row >= shard.first && row < shard.first + own.size() ? own.codes()[row - shard.first] : 0);
  }
  shard.sum_all(codes);
  return Labels(std::vector<Index>(codes.begin(), codes.end()));
}

/// `check_classes` for a learner that compares rows with others of their class.
template <class Source>
void check_class_mates(const Labels& labels, const Source& rows, Report& report) {
  if (check_classes(labels, rows, report) == rows.shard().total) {
    fail<DataError>(
        "labels: every row is a class of its own; learning needs two rows of one class");
  }
}

/// Throws DataError unless there are targets for each row, and they differ.
template <class Source>
void check_targets(const Targets& targets, const Source& rows) {
  check_one_per_row(targets.size(), rows.rows(), "targets");
  Rows<double> values(targets.values(), "targets");
  values.join(rows.shard());
  if (column_statistics(values, 1).spread.isZero(0)) {
    fail<DataError>("targets: all are equal, so there is nothing to learn");
  }
}

}  // namespace mensura::detail
