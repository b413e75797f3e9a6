#pragma once

#include <cstdint>
#include <unordered_set>

#include <mensura/metric/kernel_block.hpp>
#include <mensura/numeric/kmeans.hpp>
#include <mensura/train/training_rows.hpp>

namespace mensura {

/// How a kernel learner picks its landmarks.
enum class LandmarkChoice : std::uint8_t {
  random,  ///< Training rows.
  kmeans,  ///< Centres of a sample of them, which cover the rows better and take longer.
};

namespace detail {

/// The rows of a kernel learner, with their scaling. A histogram or a custom kernel takes them as
/// they are. Throws as `TrainingRows` does, and at a negative value in a histogram.
template <Real S>
Scaler<S> kernel_scaler(const Rows<S>& rows, const Kernel& kernel, Scaling scaling, int threads,
                        Report& report) {
  const TrainingRows<S> training(rows, scaling, threads, report);
  if (kernel.is_for_histograms()) {
    rows.in_blocks([&](const Matrix<S>& block, Index first) {
      check_histograms<S>(block, kernel, {rows.name(), first});
    });
  }
  return kernel.is_for_histograms() || kernel.kind() == Kernel::Kind::custom
             ? Scaler<S>(rows.cols())
             : training.scaler();
}

/// The first of each set of equal rows.
template <Real S>
Matrix<S> distinct_rows(const Matrix<S>& rows) {
  std::unordered_set<std::string_view> seen;
  std::vector<Index> kept;
  for (Index i = 0; i < rows.rows(); ++i) {
    if (seen.emplace(reinterpret_cast<const char*>(&rows(i, 0)), rows.cols() * sizeof(S)).second)
      kept.push_back(i);
  }
  return Rows(rows).gather(kept);
}

/// Distinct landmarks in scaled coordinates, for a learner with the options `kernel`, `landmarks`,
/// `landmark_choice` and `landmark_rows`. Picked ones come in random order.
template <Real S, class Options>
Matrix<S> pick_landmarks(const Options& options, Index automatic_count, const Rows<S>& rows,
                         const Scaler<S>& scaler, Random& random, int threads, Report& report) {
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

  Matrix<S> landmarks;
  if (options.landmark_rows) {
    check_at_least(count, 1, "the count of landmark_rows");
    landmarks = Rows<double>::for_model(*options.landmark_rows, rows.cols(), "landmark_rows")
                    .read_all()
                    .template cast<S>();
    scaler.apply(landmarks);
  } else {
    // k-means lowers Euclidean distances to the landmarks, and needs several rows for each centre.
    const bool suits = options.kernel.kind() == Kernel::Kind::rbf && 4 * count <= total;
    const bool by_kmeans =
        choose(options.landmark_choice, suits ? LandmarkChoice::kmeans : LandmarkChoice::random,
               "landmark_choice", report) == LandmarkChoice::kmeans;
    landmarks = rows.gather_from_team(
        random.sample(total, by_kmeans ? std::min(total, 8 * count + 2000) : count));
    scaler.apply(landmarks);
    if (by_kmeans) landmarks = kmeans(landmarks, count, random, threads);
  }
  landmarks = distinct_rows(landmarks);
  if (options.landmarks || options.landmark_rows) {
    reduce_to(count, landmarks.rows(), "landmarks", report);
  } else {
    report.chosen["landmarks"] = static_cast<double>(landmarks.rows());
  }
  return landmarks;
}

/// The mean, over pairs of sampled rows, of what the kernel divides by its bandwidth.
template <Real S>
double typical_distance(const Kernel& kernel, const Rows<S>& rows, const Scaler<S>& scaler,
                        Random& random) {
  const Index total = rows.shard().total;
  Matrix<S> sample = rows.gather_from_team(random.sample(total, std::min<Index>(total, 256)));
  scaler.apply(sample);
  Matrix<double> wide = sample.template cast<double>();
  Matrix<double> distances(wide.rows(), wide.rows());
  KernelBlock<double>(kernel, wide).distances(wide, distances);
  const double mean = distances.mean();
  if (!is_finite(mean)) fail<DataError>("rows: their distances overflow; scale them");
  return mean > 0 ? mean : 1;
}

}  // namespace detail
}  // namespace mensura
