// Past what exact search can hold: any model file behind hnswlib's approximate index, set beside
// exact search. Both run on one thread, and both times include embedding the queries.
//
//   mensura-serve_hnsw MODEL DOCUMENTS QUERIES
//   mensura-serve_hnsw [TABLE]
//
// The model may have an encoder for raw tables, or be an adapter that maps queries otherwise than
// documents. Given only a table, it trains `Cdml{}` on four fifths, and queries with the rest.

#include <chrono>
#include <iostream>

#include <hnswlib/hnswlib.h>

#include <mensura/mensura.hpp>

namespace {

using mensura::Index;

template <class Search>
double queries_per_second(mensura::Index queries, const Search& search) {
  const auto start = std::chrono::steady_clock::now();
  search();
  return static_cast<double>(queries) /
         std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The rows of a file as the model takes them: by its columns' names, and through its encoder.
mensura::FileRows<float> rows_for(const mensura::ModelFile<float>& model, const char* path) {
  mensura::DataFile file(path);
  file.match(model.metadata, model.metric.input_dimension());
  return file.rows<float>();
}

template <mensura::RowDataOf<float> X>
void compare(const mensura::AnyMetric<float>& metric, const X& documents, const X& queries) {
  constexpr Index k = 10;
  const mensura::Control one_thread{.threads = 1};

  // The metric is Euclidean after embedding, so any L2 index will do. Only the graph holds the
  // rows.
  const mensura::EmbeddedRows embedded(metric, documents);
  hnswlib::L2Space space(embedded.cols());
  hnswlib::HierarchicalNSW<float> graph(&space, embedded.rows());
  for (Index first = 0; first < embedded.rows(); first += 4096) {
    mensura::Matrix<float> some(std::min<Index>(4096, embedded.rows() - first), embedded.cols());
    embedded.read(first, some);
    for (Index i = 0; i < some.rows(); ++i) graph.addPoint(some.row(i).data(), first + i);
  }

  const mensura::NeighbourIndex exact(metric, documents);
  mensura::Neighbours<float> truth;
  std::cout << "exact: " << queries_per_second(queries.rows(), [&] {
    truth = exact.search(queries, k, one_thread);
  }) << " queries/s\n";

  for (const std::size_t effort : {10, 40, 160}) {
    graph.setEf(effort);
    double hits = 0;
    const double speed = queries_per_second(queries.rows(), [&] {
      const mensura::Matrix<float> points = metric.embed_queries(queries, one_thread);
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
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc == 4) {
    const auto model = mensura::load_with_metadata<float>(argv[1]);
    compare(model.metric, rows_for(model, argv[2]), rows_for(model, argv[3]));
  } else if (argc <= 2) {
    const auto table = mensura::read_csv<float>(argc > 1 ? argv[1] : "examples/data/letter.csv");
    const auto [train, test] = mensura::interleaved_folds(table.rows.rows()).front();
    const mensura::Matrix<float> rows = mensura::select_rows(table.rows, train);
    compare(mensura::Cdml{}.fit(rows, table.labels.select(train)).metric, rows,
            mensura::select_rows(table.rows, test));
  } else {
    throw mensura::OptionError("usage: mensura-serve_hnsw MODEL DOCUMENTS QUERIES, or [TABLE]");
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
