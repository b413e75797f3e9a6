// Models and indexes pass between platforms. tests/portable runs "[write]" on each, into a folder
// of its own under the working directory, and then "[read]" on each, which checks all those
// folders.

#include <mensura/store/index_file.hpp>
#include <mensura/store/npy.hpp>

#include "support/helpers.hpp"

namespace mensura::test {
namespace {

namespace fs = std::filesystem;

/// Positive, as some kernels need, and the same bits on every platform.
Matrix<double> exchanged_rows(Index rows, Index columns) {
  Matrix<double> x(rows, columns);
  for (Index i = 0; i < x.size(); ++i)
    x.data()[i] = static_cast<double>(1 + i * i * i % 1009) / 256;
  return x;
}

std::vector<fs::path> files_in(const fs::path& folder) {
  return {fs::directory_iterator(folder), {}};
}

}  // namespace

TEST_CASE("Write a model and an index of every kind", "[.][write]") {
  const fs::path own = detail::concat(to_string(instruction_set()), '-', std::random_device{}());
  for (const char* const version : {"format-1", "format-2"}) {
    for (const fs::path& path : files_in(fs::path(MENSURA_FIXTURES) / version)) {
      if (path.extension() != ".npz") continue;
      const AnyMetric<double> metric = load_with_metadata<double>(path).metric;
      const Matrix<double> x = exchanged_rows(300, metric.input_dimension());
      std::vector<std::string> ids;
      for (Index i = 0; i < x.rows(); ++i) ids.push_back(detail::concat("\xC3\xA9\r\n", i));
      const NeighbourIndex<AnyMetric<double>, std::string> index(metric, ids, x);
      const fs::path folder = own / path.stem();
      fs::create_directories(folder);
      save(metric, folder / "model.npz");
      save(index, folder / "index.npz");
      write_npy(folder / "embedded.npy", metric.embed(x));
      write_npy(folder / "distances.npy", index.search(x.topRows(20) * 1.125, 5).distances);
    }
  }
  CHECK(files_in(own).size() >= 14);
}

TEST_CASE("Read what every platform wrote", "[.][read]") {
  REQUIRE(files_in(".").size() >= 2);
  for (const fs::path& platform : files_in(".")) {
    for (const fs::path& folder : files_in(platform)) {
      CAPTURE(folder);
      const AnyMetric<double> metric = load_with_metadata<double>(folder / "model.npz").metric;
      const Matrix<double> x = exchanged_rows(300, metric.input_dimension());
      CHECK(relative_error(metric.embed(x), read_npy<double>(folder / "embedded.npy")) < 1e-10);
      const auto index = load_index<double, std::string>(folder / "index.npz").index;
      CHECK(index.ids()[7] == "\xC3\xA9\r\n7");
      CHECK(relative_error(index.search(x.topRows(20) * 1.125, 5).distances,
                           read_npy<double>(folder / "distances.npy")) < 1e-6);
    }
  }
}

}  // namespace mensura::test
