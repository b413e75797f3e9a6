#include "data_sets.hpp"
#include "timing.hpp"

// Filters and snapshots of a `Model`, on FOLDER/rows.npy and queries.npy. It prints a line for each
// figure, in seconds.

namespace mensura::bench {
namespace {

/// With text ids and ten classes; `tenants` may be 0, for no partitions.
Model model_of(const Matrix<float>& rows, Index count, Index tenants) {
  Labels labels;
  AddOptions options{.ids = std::vector<std::string>()};
  for (Index row = 0; row < count; ++row) {
    labels.push_back(row % 10);
    options.ids->push_back("row-" + std::to_string(row));
    if (tenants > 0) options.partitions.push_back(std::to_string(row % tenants));
  }
  options.supervision = labels;
  Model model(AnyMetric<float>(Euclidean<float>(rows.cols())), {});
  model.add(rows.topRows(count), options);
  return model;
}

void measure_tenants(const Path& folder) {
  const Matrix<float> rows = read_npy<float>(folder / "rows.npy");
  const Matrix<float> queries = read_npy<float>(folder / "queries.npy");
  const auto search_in = [&](const Model& model) {
    return median_time(200, [&](Index i) { return model.search(queries.row(i)); });
  };
  for (const Index count : {Index{10'000}, rows.rows()}) {
    Model model = model_of(rows, count, 0);
    const std::string size = count < rows.rows() ? "_small" : "_large";
    if (count == rows.rows()) {
      print("all", search_in(model));
      std::vector<std::string> ids;
      for (Index row = 0; row < count; row += 100) ids.push_back("row-" + std::to_string(row));
      print("listing", median_time(5, [&](Index) { return model.within(ids); }));
      print("list", search_in(model.within(ids)));
    }
    // The last page fills and starts again within so many.
    print("add" + size, median_time(512, [&](Index i) {
            const Model snapshot = model;
            return model.add(queries.row(i),
                             {.supervision = Labels{3}, .ids = {{"new-" + std::to_string(i)}}});
          }));
    print("remove" + size, median_time(21, [&](Index i) {
            const Model snapshot = model;
            model.remove({"row-" + std::to_string(401 * i)});
          }));
  }
  const Model parted = model_of(rows, rows.rows(), 100);
  print("partition", median_time(200, [&](Index i) {
          return parted.search(queries.row(i), {.partitions = {std::to_string(i % 100)}});
        }));
}

}  // namespace
}  // namespace mensura::bench

int main(int argc, char** argv) try {
  if (argc != 2) throw mensura::OptionError("usage: mensura-tenants FOLDER");
  mensura::bench::measure_tenants(argv[1]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
