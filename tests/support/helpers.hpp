#pragma once

#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <random>
#include <thread>

#include <mensura/core/report.hpp>
#include <mensura/data/comparisons.hpp>
#include <mensura/evaluate/classification.hpp>
#include <mensura/metric/any_metric.hpp>
#include <mensura/search/classifier.hpp>
#include <mensura/split/splits.hpp>
#include <mensura/system/system_calls.hpp>

#include "instances/search.hpp"
#include "support/catch.hpp"
#include "support/instruction_sets.hpp"
#include "support/shapes.hpp"

namespace mensura::test {

template <Real S>
Matrix<S> random_matrix(Index rows, Index cols, std::uint64_t seed = 1) {
  return detail::Random(seed).normal_matrix<S>(rows, cols);
}

/// `for_float` or `for_double`, according to `S`.
template <Real S>
constexpr double tolerance(double for_float = 1e-4, double for_double = 1e-10) {
  return std::same_as<S, float> ? for_float : for_double;
}

/// The largest difference, as a share of the largest entry of `expected`.
double relative_error(const Matrix<double>& actual, const Matrix<double>& expected);

double relative_error(const Matrix<float>& actual, const Matrix<float>& expected);

template <class T>
bool same_bits(const Matrix<T>& a, const Matrix<T>& b) {
  return a.rows() == b.rows() && a.cols() == b.cols() &&
         std::ranges::equal(std::as_bytes(std::span(a.data(), a.size())),
                            std::as_bytes(std::span(b.data(), b.size())));
}

/// a b by the definition.
template <Real S>
Matrix<S> plain_product(const Matrix<S>& a, const Matrix<S>& b) {
  Matrix<S> out = Matrix<S>::Zero(a.rows(), b.cols());
  for (Index i = 0; i < a.rows(); ++i) {
    for (Index j = 0; j < b.cols(); ++j) {
      for (Index k = 0; k < a.cols(); ++k) out(i, j) += a(i, k) * b(k, j);
    }
  }
  return out;
}

/// All distances among `rows`, one pair at a time.
template <Metric M, class S = typename M::Scalar>
Matrix<S> distance_table(const M& metric, const Matrix<S>& rows) {
  Matrix<S> table(rows.rows(), rows.rows());
  for (Index i = 0; i < rows.rows(); ++i) {
    for (Index j = 0; j < rows.rows(); ++j) {
      table(i, j) = metric.distance(detail::row_span(rows, i), detail::row_span(rows, j));
    }
  }
  return table;
}

template <Real S>
struct Holdout {
  Sample<S> train;
  Sample<S> test;

  /// The first `train_rows` rows are for training.
  Holdout(const Sample<S>& all, Index train_rows) {
    const std::vector<Index> indices = detail::first_indices(all.x.rows());
    train = {all.x.topRows(train_rows), all.y.select(std::span(indices).first(train_rows))};
    test = {all.x.bottomRows(all.x.rows() - train_rows),
            all.y.select(std::span(indices).subspan(train_rows))};
  }

  [[nodiscard]] double error(const AnyMetric<S>& metric) const {
    return error_rate(KnnClassifier(metric, train.x, train.y).predict(test.x), test.y);
  }
};

/// Each row with the rows 1 ... `reach` after it.
Pairs nearby_pairs(const Labels& labels, Index reach);

/// For labels that cycle through their classes, as those of shapes.hpp do.
Triplets nearby_triplets(const Labels& labels);

/// Sets, while it lives, how long a call may run on although it has been asked to stop.
class StopGrace {
 public:
  explicit StopGrace(std::chrono::milliseconds grace)
      : previous_(std::exchange(detail::Workers::grace, grace)) {}
  ~StopGrace() { detail::Workers::grace = previous_; }
  StopGrace(const StopGrace&) = delete;
  StopGrace& operator=(const StopGrace&) = delete;

 private:
  std::chrono::milliseconds previous_;
};

/// std::jthread, which libc++ 19 lacks.
struct JoiningThread {
  explicit JoiningThread(const std::function<void()>& work) : thread(work) {}
  JoiningThread(JoiningThread&&) noexcept = default;
  ~JoiningThread() {
    if (thread.joinable()) thread.join();
  }

  std::thread thread;
};

std::string contents_of(const std::filesystem::path& path);

/// All their messages, a line each.
std::string messages(const std::vector<Warning>& warnings);

bool mentions(const std::vector<Warning>& warnings, std::string_view part);

bool has_note(const Report& report, std::string_view part);

HeldOutScore score_in(const Report& report);

/// A folder that is removed with this.
class TemporaryFolder {
 public:
  TemporaryFolder() { std::filesystem::create_directory(path_); }
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

  [[nodiscard]] std::filesystem::path write(const std::string& name, std::string_view bytes) const {
    std::ofstream(path_ / name, std::ios::binary) << bytes;
    return path_ / name;
  }

  [[nodiscard]] Index file_count() const {
    return std::ranges::distance(std::filesystem::directory_iterator(path_));
  }

 private:
  std::filesystem::path path_ = std::filesystem::temp_directory_path() /
                                detail::concat("mensura-test-", std::random_device{}());
};

}  // namespace mensura::test
