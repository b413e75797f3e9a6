#include <iostream>

#include "data_sets.hpp"
#include "memory.hpp"
#include "timing.hpp"

// Mensura's side of peers/serving.py. It indexes FOLDER/rows.npy, which it does not hold, under the
// Euclidean distance or MODEL. It prints a line for each figure, and leaves what it found for
// queries.npy in found.npy, and the index in index.npz.

namespace mensura::bench {
namespace {

constexpr Index k = 10;

void measure(const Path& folder, const AnyMetric<float>& metric) {
  const Matrix<float> queries = read_npy<float>(folder / "queries.npy");
  const double before = peak_megabytes();
  std::optional<NeighbourIndex<AnyMetric<float>>> made;
  NeighbourIndex<AnyMetric<float>>& index = made.emplace(metric);
  print("build", median_time(1, [&](Index) {
          return index.add(DataFile(folder / "rows.npy").rows<float>());
        }));
  print("single", median_time(200, [&](Index i) { return index.search(queries.row(i), k); }));
  print("batch", median_time(3, [&](Index) { return index.search(queries, k); }));
  print("save", median_time(1, [&](Index) { save(index, folder / "index.npz"); }));
  print("memory", peak_megabytes() - before);
  print("add", median_time(21, [&](Index i) { return index.add(queries.row(i)); }));
  print("remove", median_time(21, [&](Index i) { index.remove(i * 401); }));
  made.reset();
  print("load", median_time(1, [&](Index) {
          made.emplace(load_index<float>(folder / "index.npz").index);
        }));
  if (made)
    write_npy(folder / "found.npy", Matrix<double>(made->search(queries, k).ids.cast<double>()));
}

}  // namespace
}  // namespace mensura::bench

int main(int argc, char** argv) try {
  using namespace mensura;
  if (argc != 2 && argc != 3) throw OptionError("usage: mensura-serving FOLDER [MODEL]");
  const bench::Path folder = argv[1];
  const Index width = read_npy<float>(folder / "queries.npy").cols();
  bench::measure(folder,
                 argc == 3 ? load<float>(argv[2]) : AnyMetric<float>(Euclidean<float>(width)));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
