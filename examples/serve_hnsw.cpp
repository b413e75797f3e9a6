#include <chrono>
#include <iostream>

#include <hnswlib/hnswlib.h>

#include <mensura/mensura.hpp>

// Puts a learned metric in hnswlib's approximate index, and sets it beside exact search. Both run
// on one thread, and both times include embedding the queries.

namespace {

template <class Search>
double queries_per_second(mensura::Index queries, const Search& search) {
  const auto start = std::chrono::steady_clock::now();
  search();
  return static_cast<double>(queries) /
         std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

int main(int argc, char** argv) try {
  using mensura::Index;
  constexpr Index k = 10;
  const mensura::Control one_thread{.threads = 1};
  const auto table = mensura::read_csv<float>(argc > 1 ? argv[1] : "examples/data/letter.csv");
  const mensura::Split split = mensura::interleaved_folds(table.rows.rows()).front();
  const mensura::Matrix<float> rows = mensura::select_rows(table.rows, split.train);
  const mensura::Matrix<float> queries = mensura::select_rows(table.rows, split.test);
  const auto metric = mensura::Cdml{}.fit(rows, table.labels.select(split.train)).metric;

  // The metric is Euclidean after embed, and embed's rows are contiguous: any L2 index will do.
  const mensura::Matrix<float> embedded = metric.embed(rows);
  hnswlib::L2Space space(embedded.cols());
  hnswlib::HierarchicalNSW<float> graph(&space, embedded.rows());
  for (Index i = 0; i < embedded.rows(); ++i) graph.addPoint(embedded.row(i).data(), i);

  const mensura::NeighbourIndex exact(metric, rows);
  mensura::Neighbours<float> truth;
  std::cout << "exact: " << queries_per_second(queries.rows(), [&] {
    truth = exact.search(queries, k, one_thread);
  }) << " queries/s\n";

  for (const std::size_t effort : {10, 40, 160}) {
    graph.setEf(effort);
    double hits = 0;
    const double speed = queries_per_second(queries.rows(), [&] {
      const mensura::Matrix<float> points = metric.embed(queries, one_thread);
      for (Index i = 0; i < points.rows(); ++i) {
        // Judged by distance, since equal rows may be found under either id.
        const float reach = truth.distances.row(i).maxCoeff() * 1.0001F;
        for (auto found = graph.searchKnn(points.row(i).data(), k); !found.empty(); found.pop()) {
          hits += found.top().first <= reach * reach ? 1 : 0;
        }
      }
    });
    std::cout << "hnswlib, ef " << effort << ": recall "
              << hits / static_cast<double>(truth.ids.size()) << ", " << speed << " queries/s\n";
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
