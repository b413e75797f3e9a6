#pragma once

#include <cstdint>
#include <unordered_set>

#include <mensura/metric/sparse_kernel_block.hpp>
#include <mensura/numeric/copies.hpp>
#include <mensura/numeric/kmeans.hpp>
#include <mensura/prepare/supervision.hpp>
#include <mensura/prepare/training_rows.hpp>

namespace mensura {

/// How a kernel learner picks its landmarks.
enum class LandmarkChoice : std::uint8_t {
  random,  ///< Training rows.
  kmeans,  ///< Centres of a sample of them, which cover the rows better and take longer.
};

inline std::string_view to_string(LandmarkChoice choice) {
  return choice == LandmarkChoice::kmeans ? "kmeans" : "random";
}

namespace detail {

/// The rows of a kernel learner, with their scaling. A histogram or a custom kernel takes them as
/// they are. Throws as `TrainingRows` does, and at a negative value in a histogram.
template <Real S>
Scaler<S> kernel_scaler(const ShardedRows<S>& rows, const Kernel& kernel, Scaling scaling,
                        const Workers& workers, Report& report) {
  const TrainingRows<S> training(rows, scaling, workers, report);
  const auto check_block = [&](Block block) {
    if (rows.is_sparse())
      return check_histograms(rows.nonzeros(block.first, block.size), kernel,
                              {rows.name(), block.first});
    Scratch<S> values(block.size, rows.cols());
    rows.read(block.first, *values);
    check_histograms<S>(*values, kernel, {rows.name(), block.first});
  };
  if (kernel.is_for_histograms()) {
    rows.shard().unless_stopped(
        report, [&] { for_each_block(rows.rows(), rows_per_block, workers, check_block); }, [] {});
  }
  if (kernel.is_for_histograms() || kernel.kind() == Kernel::Kind::custom)
    return Scaler<S>(rows.cols());
  warn_of_embeddings(training, report);
  return training.scaler();
}

template <Real S>
bool has_sparse_landmarks(const Kernel& kernel, const Rows<S>& rows) {
  return rows.is_sparse() && kernel.kind() != Kernel::Kind::custom;
}

/// The first of each set of equal rows.
template <Real S>
Matrix<S> distinct_rows(const Matrix<S>& rows) {
  const std::vector<Index> first = first_copies(rows);
  std::vector<Index> kept;
  for (Index i = 0; i < rows.rows(); ++i) {
    if (first[i] == i) kept.push_back(i);
  }
  return Rows(rows).gather(kept);
}

template <Real S>
Points<S> distinct_points(const Points<S>& points) {
  if (!points.is_sparse()) return distinct_rows(points.dense);
  std::unordered_set<std::uint64_t> seen;
  std::vector<Index> kept;
  for (Index i = 0; i < points.rows(); ++i) {
    if (seen.insert(hash_of_row(points, i)).second) kept.push_back(i);
  }
  return points.select(kept);
}

/// Distinct landmarks after `scale_points`, for a learner with the options `kernel`, `landmarks`,
/// `landmark_choice` and `landmark_rows`. Picked ones come in random order.
template <Real S, class Options>
Points<S> pick_landmarks(const Options& options, Index automatic_count, const ShardedRows<S>& rows,
                         const Scaler<S>& scaler, Random& random, const Workers& workers,
                         Report& report) {
  check_at_least(options.landmarks, 1, "landmarks");
  if (options.landmarks && options.landmark_rows)
    fail<OptionError>("landmarks and landmark_rows are both set; give one");
  const Index total = rows.shard().total;
  const Index count = options.landmark_rows
                          ? options.landmark_rows->rows()
                          : reduce_to(choose(options.landmarks, std::min(automatic_count, total),
                                             "landmarks", report),
                                      total, "landmarks", report);
  check_memory(3 * square(static_cast<double>(count)) * sizeof(double), "landmarks");

  Points<S> landmarks;
  if (options.landmark_rows) {
    check_at_least(count, 1, "the count of landmark_rows");
    landmarks.dense = Rows<double>::for_model(*options.landmark_rows, rows.cols(), "landmark_rows")
                          .read_all()
                          .template cast<S>();
    scale_points(scaler, landmarks);
  } else {
    // k-means lowers Euclidean distances to the landmarks, and needs several rows for each centre.
    // Its centres are dense.
    const bool suits =
        options.kernel.kind() == Kernel::Kind::rbf && 4 * count <= total && !rows.is_sparse();
    const bool by_kmeans =
        choose(options.landmark_choice, suits ? LandmarkChoice::kmeans : LandmarkChoice::random,
               "landmark_choice", report) == LandmarkChoice::kmeans;
    landmarks = rows.hold_from_team(
                        random.sample(total, by_kmeans ? std::min(total, 8 * count + 2000) : count))
                    .in_form(has_sparse_landmarks(options.kernel, rows) && !by_kmeans);
    scale_points(scaler, landmarks);
    if (by_kmeans) {  // Its draws all come before it can be stopped.
      landmarks.dense = rows.shard().unless_stopped(
          report, [&] { return kmeans(landmarks, count, random, workers); },
          [&] { return landmarks.dense.topRows(count); });
    }
  }
  landmarks = distinct_points(landmarks);
  if (options.landmarks || options.landmark_rows) {
    reduce_to(count, landmarks.rows(), "landmarks", report);
  } else {
    report.chosen["landmarks"] = static_cast<double>(landmarks.rows());
  }
  return landmarks;
}

/// The mean, over pairs of sampled rows, of what the kernel divides by its bandwidth.
template <Real S>
double typical_distance(const Kernel& kernel, const ShardedRows<S>& rows, const Scaler<S>& scaler,
                        Random& random) {
  const Index total = rows.shard().total;
  Points<S> sample = rows.hold_from_team(random.sample(total, std::min<Index>(total, 256)));
  scale_points(scaler, sample);
  Matrix<double> distances(sample.rows(), sample.rows());
  if (sample.sparse) {
    SparseKernelBlock<S>(kernel, *sample.sparse, {})
        .template distances<double>(*sample.sparse, distances);
  } else {
    Matrix<double> wide = sample.dense.template cast<double>();
    KernelBlock<double>(kernel, wide).distances(wide, distances);
  }
  const double mean = distances.mean();
  if (!is_finite(mean)) fail<DataError>("rows: their distances overflow; scale them");
  return mean > 0 ? mean : 1;
}

}  // namespace detail
}  // namespace mensura
