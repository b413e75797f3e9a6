#pragma once

#include <array>
#include <chrono>
#include <filesystem>
#include <memory>
#include <string>
#include <zlib.h>

#include <mensura/mensura.hpp>

#include "support/shapes.hpp"

// The public data sets of the benchmarks, and the protocol by which they are split and scored.

namespace mensura::bench {

using Path = std::filesystem::path;
using Sample = test::Sample<float>;

inline constexpr std::array small_tables{"auto-mpg", "sonar",      "australian",    "hayes-roth",
                                         "glass",    "segment",    "balance-scale", "vehicle",
                                         "vowel",    "ionosphere", "wine",          "iris"};
inline constexpr std::array large_tables{"isolet", "pendigits", "letter"};

inline Sample read_table(const Path& data, const std::string& name) {
  auto [rows, labels, columns] = read_csv<float>(data / "tables" / (name + ".csv"));
  return {std::move(rows), std::move(labels)};
}

inline Sample subset(const Sample& all, std::span<const Index> rows) {
  return {select_rows(all.x, rows), all.y.select(rows)};
}

/// Row i is in fold i mod 5. A large table is tested on fold 0 alone.
inline std::vector<Split> protocol_folds(const Sample& table) {
  std::vector<Split> folds = interleaved_folds(table.x.rows());
  if (table.x.rows() > 2500 || table.x.cols() > 100) folds.resize(1);
  return folds;
}

/// The bytes of a gzipped IDX file, after its header.
inline std::vector<unsigned char> read_idx(const Path& path, long header_size, Index count) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  std::vector<unsigned char> bytes(count);
  if (!file || gzseek(file.get(), header_size, SEEK_SET) < 0 ||
      gzread(file.get(), bytes.data(), count) != count) {
    detail::fail<FileError>(path.string(), ": cannot be read; install dataset-fashion-mnist");
  }
  return bytes;
}

/// From Debian's package, with pixels from 0 to 1.
inline Sample read_fashion_mnist(bool training) {
  const std::string stem =
      std::string("/usr/share/datasets/fashion-mnist/") + (training ? "train" : "t10k");
  const Index rows = training ? 60000 : 10000;
  const std::vector<unsigned char> pixels =
      read_idx(stem + "-images-idx3-ubyte.gz", 16, rows * 784);
  Sample sample{Matrix<float>(rows, 784),
                Labels(read_idx(stem + "-labels-idx1-ubyte.gz", 8, rows))};
  std::ranges::transform(pixels, sample.x.data(),
                         [](unsigned char p) { return static_cast<float>(p) / 255; });
  return sample;
}

/// 5-NN error in percent.
inline double error_percent(const AnyMetric<float>& metric, const Sample& train,
                            const Sample& test) {
  return 100 * error_rate(KnnClassifier(metric, train.x, train.y).predict(test.x), test.y);
}

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace mensura::bench
