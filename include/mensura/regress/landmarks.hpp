#pragma once

#include <cstdint>
#include <unordered_map>

#include <mensura/metric/sparse_kernel_block.hpp>
#include <mensura/numeric/copies.hpp>
#include <mensura/numeric/kmeans.hpp>
#include <mensura/prepare/supervision.hpp>
#include <mensura/prepare/training_rows.hpp>
#include <mensura/search/scan.hpp>

namespace mensura {

/// How a kernel learner picks its landmarks. None is a training row, since the model holds them.
enum class LandmarkChoice : std::uint8_t {
  random,  ///< Each a mix of a random row and two of its neighbours.
  kmeans,  ///< Centres of a sample of the rows, which cover the rows better and take longer.
};

/// The name of a value, as options and reports spell it.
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

/// The first of each set of equal points.
template <Real S>
Points<S> distinct_points(const Points<S>& points) {
  const std::vector<Index> first = first_equal_rows(Rows<S>(points), 1);
  std::vector<Index> kept = first_indices(points.rows());
  std::erase_if(kept, [&](Index i) { return first[i] != i; });
  return points.select(kept);
}

/// `landmarks`, of which each that is one of the distinct rows `pool` becomes a Dirichlet(3, 3, 3)
/// mix of that row and two of its 8 nearest. So no row can be read back from a model.
template <Real S>
Points<S> without_rows(const Points<S>& landmarks, const Points<S>& pool, Random& random,
                       const Workers& workers) {
  std::unordered_map<std::uint64_t, Index> place_of;
  for (Index i = 0; i < pool.rows(); ++i) place_of.emplace(hash_of_row(pool, i), i);
  std::vector<Index> exposed;
  std::vector<Index> rows;
  for (Index i = 0; i < landmarks.rows(); ++i) {
    const auto found = place_of.find(hash_of_row(landmarks, i));
    if (found == place_of.end()) continue;
    exposed.push_back(i);
    rows.push_back(found->second);
  }
  if (rows.empty()) return landmarks;
  const Matrix<Index> nearest =
      k_nearest<S>(store_of(pool, workers), pool.select(rows), rows, 8, {}, workers).ids;
  std::vector<Points<S>> mixes(landmarks.rows());
  for (Index i = 0; i < std::ssize(rows); ++i) {
    std::vector<Index> members{rows[i]};
    for (const Index n : random.sample(nearest.cols(), std::min<Index>(nearest.cols(), 2)))
      members.push_back(nearest(i, n));
    std::vector<double> weights(members.size(), 0);
    for (double& weight : weights) {  // Gamma(3), as a sum of exponentials.
      for (int term = 0; term < 3; ++term) weight -= std::log(1 - random.uniform());
    }
    scale(weights, 1 / std::accumulate(weights.begin(), weights.end(), 0.0));
    mixes[exposed[i]] = pool.select(members).weighted_sum(weights);
  }
  return Points<S>::gathered(
      landmarks.rows(), landmarks, [&](Index i) -> typename Points<S>::Source {
        return {mixes[i].rows() > 0 ? &mixes[i] : &landmarks, mixes[i].rows() > 0 ? 0 : i};
      });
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
    const Index drawn = std::min(total, by_kmeans ? 8 * count + 2000 : 3 * count + 8);
    Points<S> pool = rows.hold_from_team(random.sample(total, drawn))
                         .in_form(has_sparse_landmarks(options.kernel, rows) && !by_kmeans);
    scale_points(scaler, pool);
    pool = distinct_points(pool);
    const std::uint64_t seed = random.bits();  // A stop must not change what is drawn afterwards.
    const auto pick = [&](Index wanted, bool are_centres, const Workers& by) {
      Random own(seed);
      wanted = std::min(wanted, pool.rows());
      const Points<S> picked =
          are_centres ? kmeans(pool, wanted, own, by) : pool.middle_rows(0, wanted);
      return without_rows(picked, pool, own, by);
    };
    landmarks = rows.shard().unless_stopped(
        report, [&] { return pick(count, by_kmeans, workers); },
        [&] { return pick(std::min<Index>(count, 256), false, workers.unstoppable()); });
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
