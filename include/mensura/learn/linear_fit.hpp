#pragma once

#include <optional>
#include <utility>

#include <mensura/metric/mahalanobis.hpp>
#include <mensura/train/linear_map.hpp>
#include <mensura/train/loop.hpp>
#include <mensura/train/principal_axes.hpp>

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
  LinearFit(const Options& options, const Rows<S>& rows, const Control& control)
      : control_(control),
        threads_(thread_count(control)),
        random_(control.seed),
        dimensions_(checked(options.dimensions)),
        rows_(rows, options.scaling, threads_, report_) {}

  [[nodiscard]] const TrainingRows<S>& rows() const { return rows_; }
  [[nodiscard]] int threads() const { return threads_; }
  Report& report() { return report_; }

  /// The principal axes: all, or at most `wanted`. The first call decides.
  const Eigenpairs& axes(std::optional<Index> wanted = {}) {
    if (axes_.values.size() == 0)
      axes_ = principal_axes(rows_, wanted.value_or(rows_.cols()), 8, random_, threads_);
    return axes_;
  }

  /// The rows along `directions`, which are rows of length `inputs`.
  [[nodiscard]] Matrix<double> points_along(const Matrix<double>& directions) const {
    check_memory(3.0 * rows_.rows() * directions.rows() * sizeof(double), "this learner");
    const Packed<double> packed(directions.transpose());
    Matrix<double> points(rows_.rows(), directions.rows());
    for_each_block(rows_.rows(), rows_per_block, threads_, [&](Block block) {
      Scratch<S> values(block.size, rows_.cols());
      rows_.read(block.first, *values);
      multiply(Matrix<double>(values->template cast<double>()), packed,
               points.middleRows(block.first, block.size));
    });
    return points;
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
    const Matrix<double> whitening = symmetric_eigen(scatters.within).scaled_vectors(-0.5);
    Eigenpairs pairs = symmetric_eigen(
        product(product(whitening, scatters.between, threads_), whitening.transpose(), threads_));
    pairs.vectors = product(pairs.vectors, whitening, threads_);
    return pairs;
  }

  /// The model of a factor along the axes, whose most useful rows come first.
  Fitted<Mahalanobis<S>> finish_along_axes(const Matrix<double>& factor) {
    return finish(product(factor.topRows(output_count(factor.rows())), axes().vectors, threads_));
  }

  Fitted<Mahalanobis<S>> finish(const Matrix<double>& factor) {
    report_.rank = std::min(factor.rows(), axes().values.size());
    return {{rows_.scaler(), (factor / rows_.unit()).template cast<S>()}, std::move(report_)};
  }

  Index output_count(Index available) {
    return reduce_to(choose(dimensions_, available, "dimensions", report_), available, "dimensions",
                     report_);
  }

  /// The plan of a learner with the options `steps`, `batch_size`, `learning_rate` and `noise`.
  template <class Options>
  TrainingPlan plan(const Options& options, Index passes) {
    return plan_training(options, rows_.shard().total, passes, report_,
                         rows_.cols() <= narrow_rows ? 2304 : 0);
  }

  /// The factor that training reaches from the principal axes, times `start_scale`.
  ///
  /// In a few dimensions, descent from there ends in poor minima. So a run a third as long comes
  /// first, in more dimensions, and the directions that it spreads most become the start.
  Matrix<double> descend(Objective<S>& objective, const TrainingPlan& plan, double start_scale) {
    const Eigenpairs& wide = axes(std::max<Index>(dimensions_.value_or(rows_.cols()), 64));
    const Index outputs = output_count(wide.values.size());
    Matrix<double> factor = start_scale * wide.vectors;
    if (outputs < factor.rows()) {
      TrainingPlan scouting = plan;
      scouting.steps /= 3;
      Report unused;
      factor = improved(factor, objective, scouting, unused);
      const Matrix<double> spread = product(factor, wide.scaled_vectors(0.5).transpose());
      factor = product(symmetric_eigen(product(spread, spread.transpose())).top(outputs).vectors,
                       factor);
    }
    return improved(factor, objective, plan, report_);
  }

  Matrix<double> improved(const Matrix<double>& factor, Objective<S>& objective,
                          const TrainingPlan& plan, Report& report) {
    LinearMap<S> map(factor);
    train(map, objective, rows_, plan, random_, control_, report);
    return map.factor().template cast<double>();
  }

 private:
  static std::optional<Index> checked(std::optional<Index> dimensions) {
    check_at_least(dimensions, 1, "dimensions");
    return dimensions;
  }

  const Control& control_;
  int threads_;
  Random random_;
  std::optional<Index> dimensions_;
  Report report_;
  TrainingRows<S> rows_;
  Eigenpairs axes_;
};

/// Each point minus the mean of its class.
inline Matrix<double> class_deviations(Matrix<double> points, const Labels& labels) {
  RowVector<double> mean(points.cols());
  for (const std::vector<Index>& members : labels.rows_by_class()) {
    mean.setZero();
    for (const Index row : members) mean += points.row(row) / static_cast<double>(members.size());
    for (const Index row : members) points.row(row) -= mean;
  }
  return points;
}

}  // namespace mensura::detail
