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
#include <mensura/read/data_file.hpp>
#include <mensura/search/classifier.hpp>
#include <mensura/split/splits.hpp>
#include <mensura/system/system_calls.hpp>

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
inline double relative_error(const Matrix<double>& actual, const Matrix<double>& expected) {
  REQUIRE(actual.rows() == expected.rows());
  REQUIRE(actual.cols() == expected.cols());
  REQUIRE(actual.allFinite());
  return (actual - expected).cwiseAbs().maxCoeff() /
         std::max(expected.cwiseAbs().maxCoeff(), 1e-300);
}

inline double relative_error(const Matrix<float>& actual, const Matrix<float>& expected) {
  return relative_error(Matrix<double>(actual.cast<double>()),
                        Matrix<double>(expected.cast<double>()));
}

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
inline Pairs nearby_pairs(const Labels& labels, Index reach) {
  Pairs pairs;
  for (Index i = 0; i + reach < labels.size(); ++i) {
    for (Index j = i + 1; j <= i + reach; ++j) pairs.push_back({i, j, labels[i] == labels[j]});
  }
  return pairs;
}

/// For labels that cycle through their classes, as those of shapes.hpp do.
inline Triplets nearby_triplets(const Labels& labels) {
  Triplets triplets;
  const Index classes = labels.class_count();
  for (Index i = 0; i + 2 * classes < labels.size(); ++i) {
    for (Index k = 1; k < classes; ++k) triplets.push_back({i, i + classes * (1 + k % 2), i + k});
  }
  return triplets;
}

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

inline std::string contents_of(const std::filesystem::path& path) {
  std::ifstream in(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(in), {}};
}

/// All their messages, a line each.
inline Table table_of(const std::string& text, const CsvOptions& options = {}) {
  return Table(InputFile::from_bytes(text, "t.csv"), options);
}

inline std::string messages(const std::vector<Warning>& warnings) {
  std::string text;
  for (const Warning& warning : warnings) text += warning.message + '\n';
  return text;
}

inline bool mentions(const std::vector<Warning>& warnings, std::string_view part) {
  return messages(warnings).find(part) != std::string::npos;
}

inline bool has_note(const Report& report, std::string_view part) {
  return std::ranges::any_of(
      report.notes, [&](const std::string& note) { return note.find(part) != std::string::npos; });
}

inline HeldOutScore score_in(const Report& report) {
  REQUIRE(report.held_out);
  return report.held_out.value_or(HeldOutScore{});
}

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
