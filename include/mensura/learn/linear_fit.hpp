#pragma once

#include <optional>
#include <utility>

#include <mensura/metric/mahalanobis.hpp>
#include <mensura/prepare/principal_axes.hpp>
#include <mensura/prepare/supervision.hpp>

namespace mensura::detail {

/// The two sides of a ratio to be maximised: v' between v / v' within v.
struct Scatters {
  Matrix<double> between;
  Matrix<double> within;
};

/// What every linear learner does before and after its own mathematics, for any options with
/// `dimensions` and `scaling`. Learners work along the rows' principal axes, where constant and
/// dependent columns are gone, and there are never more dimensions than rows.
template <Real S>
class LinearFit {
 public:
  template <class Options>
  LinearFit(const Options& options, const ShardedRows<S>& rows, const Control& control)
      : control_(control),
        workers_(control),
        random_(control.seed),
        dimensions_(checked(options.dimensions)),
        rows_(rows, options.scaling, workers_, report_) {}

  [[nodiscard]] const TrainingRows<S>& rows() const { return rows_; }
  [[nodiscard]] const Control& control() const { return control_; }
  [[nodiscard]] std::optional<Index> dimensions() const { return dimensions_; }
  Random& random() { return random_; }
  [[nodiscard]] const Workers& workers() const { return workers_; }
  Report& report() { return report_; }

  /// The model that `learn()` returns. If that is stopped, the distance of the scaled rows.
  template <std::invocable Learn>
  Fitted<Mahalanobis<S>> run(const Learn& learn) {
    return rows_.shard().unless_stopped(report_, learn, [&] {
      warn_unchanged(report_);
      Matrix<double> factor =
          untrained_axes(dimensions_.value_or(rows_.cols()), rows_.cols(), control_.seed);
      report_.rank = std::min<Index>(factor.rows(), rows_.shard().total - 1);
      return Fitted<Mahalanobis<S>>{{rows_.scaler(), factor.cast<S>()}, std::move(report_)};
    });
  }

  /// Gives a learner that was stopped a moment to make a model of what it has.
  void renew_grace() { workers_ = Workers(control_); }

  /// The principal axes: all, or at most `wanted`. The first call decides.
  const Eigenpairs& axes(std::optional<Index> wanted = {}) {
    if (axes_.values.size() > 0) return axes_;
    check_width(rows_,
                std::min({wanted.value_or(rows_.cols()), rows_.cols(), rows_.shard().total}));
    axes_ = principal_axes(rows_, wanted.value_or(rows_.cols()), 8, random_, workers_);
    return axes_;
  }

  /// The rows along `directions`, which are rows of length `inputs`.
  [[nodiscard]] Matrix<double> points_along(const Matrix<double>& directions) const {
    check_memory(3.0 * rows_.rows() * directions.rows() * sizeof(double), "this learner");
    const Packed<double> packed(directions.transpose());
    Matrix<double> points(rows_.rows(), directions.rows());
    for_each_block(rows_.rows(), rows_per_block, workers_, [&](Block block) {
      Scratch<S> values(block.size, rows_.cols());
      rows_.read(block.first, *values);
      multiply(Matrix<double>(values->template cast<double>()), packed,
               points.middleRows(block.first, block.size));
    });
    return points;
  }

  /// The directions of the columns that vary, for a learner that works in their own coordinates.
  [[nodiscard]] Matrix<double> column_directions() const {
    check_width(rows_, rows_.cols());
    const std::vector<Index> varying = rows_.varying_columns();
    Matrix<double> directions = Matrix<double>::Zero(std::ssize(varying), rows_.cols());
    for (Index i = 0; i < directions.rows(); ++i) directions(i, varying[i]) = 1;
    return directions;
  }

  Matrix<double> points() { return points_along(axes().vectors); }

  /// The share by which to shrink a scatter of so many `samples`: dimensions / (dimensions +
  /// samples), unless given. It is negligible with many samples, and rescues few.
  double shrinkage(const std::optional<double>& given, double samples) {
    const auto dimensions = static_cast<double>(axes().values.size());
    return choose(given, dimensions / (dimensions + samples), "shrinkage", report_);
  }

  /// `scatter` blended with a multiple of the identity of the same trace. A floor that is tiny
  /// beside the rows' own variance, which is 1, keeps even a scatter of 0 invertible.
  static Matrix<double> shrunk(Matrix<double> scatter, double share) {
    const double mean = scatter.diagonal().mean();
    scatter *= 1 - share;
    scatter.diagonal().array() += share * mean + 1e-12 / static_cast<double>(scatter.rows());
    return scatter;
  }

  /// The directions of greatest ratio, each with v' within v = 1.
  [[nodiscard]] Eigenpairs discriminants(const Scatters& scatters) const {
    const Matrix<double> whitening =
        symmetric_eigen(scatters.within, workers_).scaled_vectors(-0.5);
    Eigenpairs pairs = symmetric_eigen(
        product(product(whitening, scatters.between, workers_), whitening.transpose(), workers_),
        workers_);
    pairs.vectors = product(pairs.vectors, whitening, workers_);
    return pairs;
  }

  /// The model of a factor along the axes, whose most useful rows come first.
  Fitted<Mahalanobis<S>> finish_along_axes(const Matrix<double>& factor) {
    return finish(product(factor.topRows(output_count(factor.rows())), axes().vectors, workers_));
  }

  /// The model of a `root` that acts on `points`, which are the rows along `directions`. It is
  /// rotated to the principal axes of the embedded points, so that the first outputs matter most.
  Fitted<Mahalanobis<S>> finish_rotated(const Matrix<double>& root, const Matrix<double>& points,
                                        const Matrix<double>& directions) {
    renew_grace();
    const Matrix<double> embedded = product(points, root.transpose(), workers_);
    const Matrix<double> rotation =
        symmetric_eigen(product(embedded.transpose(), embedded, workers_), workers_).vectors;
    const Matrix<double> factor =
        product(rotation.topRows(output_count(rotation.rows())), root, workers_);
    return finish(product(factor, directions, workers_));
  }

  /// Calls `step()` until it returns that it has converged, or up to `most` times.
  template <std::predicate Step>
  void iterate(Index most, const char* stage, const Step& step) {
    report_.stop_reason = StopReason::step_limit;
    while (report_.steps < most && report_.stop_reason == StopReason::step_limit) {
      if (step()) report_.stop_reason = StopReason::converged;
      notify(control_, {stage, ++report_.steps, most});
      if (control_.stop.stop_requested()) report_.stop_reason = StopReason::stopped;
    }
  }

  Fitted<Mahalanobis<S>> finish(const Matrix<double>& factor) {
    report_.rank = std::min(factor.rows(), axes().values.size());
    return {{rows_.scaler(), (factor / rows_.unit()).template cast<S>()}, std::move(report_)};
  }

  Index output_count(Index available) {
    return reduce_to(choose(dimensions_, available, "dimensions", report_), available, "dimensions",
                     report_);
  }

 private:
  static std::optional<Index> checked(std::optional<Index> dimensions) {
    check_at_least(dimensions, 1, "dimensions");
    return dimensions;
  }

  const Control& control_;
  Workers workers_;
  Random random_;
  std::optional<Index> dimensions_;
  Report report_;
  TrainingRows<S> rows_;
  Eigenpairs axes_;
};

/// Each point minus the mean of its class.
inline Matrix<double> class_deviations(Matrix<double> points, const Labels& labels) {
  for (const std::vector<Index>& members : labels.rows_by_class()) {
    std::vector<double> mean(points.cols(), 0);
    for (const Index row : members) {
      for (Index j = 0; j < points.cols(); ++j) mean[j] += points(row, j);
    }
    scale(mean, 1 / static_cast<double>(members.size()));
    for (const Index row : members) {
      for (Index j = 0; j < points.cols(); ++j) points(row, j) -= mean[j];
    }
  }
  return points;
}

}  // namespace mensura::detail
