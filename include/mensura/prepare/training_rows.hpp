#pragma once

#include <cmath>
#include <utility>
#include <vector>

#include <mensura/core/random.hpp>
#include <mensura/core/reporting.hpp>
#include <mensura/data/labels.hpp>
#include <mensura/data/scaling.hpp>
#include <mensura/data/targets.hpp>
#include <mensura/metric/embedding.hpp>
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
    if (scaling == Scaling::automatic)
      scaling = rows.is_sparse() ? Scaling::uniform : Scaling::standardize;
    if (scaling == Scaling::standardize) silence_rounding_noise<S>(statistics_, report);
    const std::span<const double> spread = values_of(statistics_.spread);
    const Index varying = cols() - std::ranges::count(spread, 0);
    if (varying == 0)
      fail<DataError>("rows: ", rows.rows() == 1 ? "there is only one sample" : "all are equal",
                      ", so there is no distance to learn");
    warn(report, Warning::Kind::constant_columns, cols() - varying, "columns that are constant");
    if (rows.is_sparse() && scaling == Scaling::standardize) {
      report.warnings.push_back(
          {Warning::Kind::sparse_rows, 1,
           "the rows are sparse, and standardising magnifies their rare columns; "
           "for counts or TF-IDF, set the scaling to uniform"});
    }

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

  /// One that gives the same distances, and keeps sparse rows sparse.
  [[nodiscard]] Scaler<S> scaler_keeping_zeros() const {
    return is_sparse() ? Scaler<S>(RowVector<S>::Zero(cols()), scaler_.scale()) : scaler_;
  }

  [[nodiscard]] std::vector<Index> varying_columns() const {
    std::vector<Index> columns = first_indices(cols());
    std::erase_if(columns, [&](Index j) { return statistics_.spread[j] == 0; });
    return columns;
  }

  [[nodiscard]] bool is_sparse() const { return rows_.is_sparse(); }

  /// What to add to sparse points from `hold` or `transform`, to get the rows that the learner
  /// sees.
  [[nodiscard]] std::vector<double> offset() const {
    std::vector<double> image = offset_of(scaler_);
    scale(image, 1 / unit_);
    return image;
  }

  /// For each column: how far rounding may have moved a value near its centre, as the learner sees
  /// it. Fractions that are all floats were rounded to that, even if they come as doubles. In a
  /// team, all must ask together.
  [[nodiscard]] std::vector<double> rounding() const {
    const Index count = is_sparse() ? 0 : std::min<Index>(shard().total, 32);
    const Matrix<S> sample = rows_.gather_from_team(Random(0).sample(shard().total, count));
    std::vector<double> errors(cols());
    for (Index j = 0; j < cols(); ++j) {
      bool are_floats = true;
      bool are_whole = true;
      for (Index i = 0; i < count; ++i) {
        const double x = sample(i, j);
        are_floats = are_floats && std::abs(x) <= largest<float> && static_cast<float>(x) == x;
        are_whole = are_whole && std::floor(x) == x;
      }
      const double share = are_floats && !are_whole ? epsilon<float> : epsilon<S>;
      errors[j] = share * std::abs(scaler_.centre()[j] * scaler_.scale()[j]) / unit_;
    }
    return errors;
  }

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

  /// As the learner sees them.
  [[nodiscard]] bool are_equal(Index a, Index b) const {
    if (is_sparse()) {
      const SparseBlock<S> both = hold(std::array{a, b}).nonzeros();
      return sparse_distance(both.row(0), both.row(1)) == 0;
    }
    Scratch<S> both(2, cols());
    gather(std::array{a, b}, *both);
    return std::ranges::equal(row_span(*both, 0), row_span(*both, 1));
  }

  [[nodiscard]] Points<S> hold(std::span<const Index> indices) const {
    Points<S> out = rows_.hold(indices);
    transform(out);
    return out;
  }

  [[nodiscard]] Points<S> hold_from_team(std::span<const Index> indices) const {
    Points<S> out = rows_.hold_from_team(indices);
    transform(out);
    return out;
  }

  /// From raw rows to those that the learner sees.
  void transform(View<S> out) const {
    scaler_.apply(out);
    if (unit_ != 1) out *= static_cast<S>(1 / unit_);
  }

  template <std::same_as<Points<S>> Held>
  void transform(Held& out) const {
    if (!out.sparse) return transform(out.dense);
    scale_nonzeros(scaler_, *out.sparse);
    for (Entry<S>& entry : out.sparse->entries()) entry.value *= static_cast<S>(1 / unit_);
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
      const Points<S> sample =
          rows.hold_from_team(Random(0).sample(total, std::min<Index>(total, 512)));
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

/// Refuses a learner that would hold a few dense matrices of `height` x the rows' columns. For
/// sparse rows it draws the line at 2 GiB, since such a fit would also take hours.
template <class Source>
void check_width(const Source& rows, Index height) {
  constexpr std::string_view advice =
      "; it needs a dense matrix as wide as the rows, and Auto, Nca, Cdml and Rkml do not";
  const double bytes =
      4.0 * sizeof(double) * static_cast<double>(height) * static_cast<double>(rows.cols());
  const std::string what = concat("this learner, on ", rows.cols(), " columns,");
  check_memory(bytes, what, advice);
  if (rows.is_sparse() && height > 256 && bytes > 0x1p31)
    fail<OptionError>(what, " would need ", bytes / 0x1p30, " GiB of memory for sparse rows",
                      advice);
}

}  // namespace mensura::detail
