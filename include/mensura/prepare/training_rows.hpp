#pragma once

#include <cmath>
#include <utility>
#include <vector>

#include <mensura/core/labels.hpp>
#include <mensura/core/random.hpp>
#include <mensura/core/report.hpp>
#include <mensura/core/scaling.hpp>
#include <mensura/core/targets.hpp>
#include <mensura/numeric/linear_algebra.hpp>
#include <mensura/prepare/rounding_noise.hpp>
#include <mensura/prepare/shared_unit.hpp>

namespace mensura::detail {

/// The rows as a learner sees them: checked, centred, scaled, and of root-mean-square length 1,
/// which is what lets one set of step sizes suit all data.
template <Real S>
class TrainingRows {
 public:
  using Scalar = S;

  /// Throws DataError if there are no rows, if all are equal, or at a NaN or an infinity.
  TrainingRows(const ShardedRows<S>& rows, Scaling scaling, const Workers& workers, Report& report)
      : rows_(not_empty(rows)), statistics_(measure(rows, workers, report)), scaler_(rows.cols()) {
    if (scaling == Scaling::standardize) silence_rounding_noise<S>(statistics_, report);
    const std::span<const double> spread = values_of(statistics_.spread);
    const Index varying = cols() - std::ranges::count(spread, 0);
    if (varying == 0) fail<DataError>("rows: all are equal, so there is no distance to learn");
    warn(report, Warning::Kind::constant_columns, cols() - varying, "columns that are constant");

    const double whole = length(spread);
    RowVector<S> centre(cols());
    RowVector<S> factors(cols());
    for (Index j = 0; j < cols(); ++j) {
      double factor = scaling == Scaling::uniform ? 1 / whole : 1;
      if (scaling == Scaling::standardize)
        factor = spread[j] > 0 ? 1 / (spread[j] * std::sqrt(varying)) : 0;
      centre[j] = static_cast<S>(statistics_.mean[j]);
      factors[j] = static_cast<S>(factor);
    }
    scaler_ = {std::move(centre), std::move(factors)};
    if (scaling == Scaling::none) unit_ = whole;
  }

  /// Takes over another model's coordinates.
  void use_scaler(Scaler<S> scaler) {
    scaler_ = std::move(scaler);
    std::vector<double> sizes;  // Of each column's spread, and of its mean's offset.
    for (Index j = 0; j < cols(); ++j) {
      sizes.push_back(statistics_.spread[j] * scaler_.scale()[j]);
      sizes.push_back((statistics_.mean[j] - scaler_.centre()[j]) * scaler_.scale()[j]);
    }
    unit_ = length(sizes);
    if (unit_ == 0)
      fail<DataError>("rows: all are equal once scaled, so there is no distance to learn");
  }

  [[nodiscard]] Index rows() const { return rows_.rows(); }
  [[nodiscard]] Index cols() const { return rows_.cols(); }
  [[nodiscard]] Shard shard() const { return rows_.shard(); }

  /// What the model keeps. It gives the rows that the learner sees, times `unit()`.
  [[nodiscard]] const Scaler<S>& scaler() const { return scaler_; }
  [[nodiscard]] double unit() const { return unit_; }

  /// In a team, all must ask together.
  [[nodiscard]] bool look_like_embeddings() const {
    return share_one_unit(rows_, values_of(statistics_.spread));
  }

  void read(Index first, View<S> out) const {
    rows_.read(first, out);
    transform(out);
  }

  void gather(std::span<const Index> indices, View<S> out) const {
    rows_.gather(indices, out);
    transform(out);
  }

  [[nodiscard]] Matrix<S> gather(std::span<const Index> indices) const {
    check_matrix_fits<S>(std::ssize(indices), cols(), rows_.name());
    Matrix<S> out(std::ssize(indices), cols());
    gather(indices, out);
    return out;
  }

  [[nodiscard]] Matrix<S> gather_from_team(std::span<const Index> indices) const {
    Matrix<S> out = rows_.gather_from_team(indices);
    transform(out);
    return out;
  }

  /// From raw rows to those that the learner sees.
  void transform(View<S> out) const {
    scaler_.apply(out);
    if (unit_ != 1) out *= static_cast<S>(1 / unit_);
  }

 private:
  static ShardedRows<S> not_empty(const ShardedRows<S>& rows) {
    if (rows.shard().total == 0) fail<DataError>("rows: there are none");
    if (rows.cols() == 0) fail<DataError>("rows: they have no columns");
    return rows;
  }

  /// A fit that is stopped this early is scaled by a sample of its rows.
  static ColumnStatistics measure(const ShardedRows<S>& rows, const Workers& workers,
                                  Report& report) {
    const auto of_sample = [&] {
      const Index total = rows.shard().total;
      const Matrix<S> sample =
          rows.gather_from_team(Random(0).sample(total, std::min<Index>(total, 512)));
      return column_statistics<S>(Rows(sample), workers.unstoppable());
    };
    return rows.shard().unless_stopped(
        report, [&] { return column_statistics(rows, workers); }, of_sample);
  }

  ShardedRows<S> rows_;
  ColumnStatistics statistics_;
  Scaler<S> scaler_;
  double unit_ = 1;
};

}  // namespace mensura::detail
