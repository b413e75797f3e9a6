#include <iostream>

#include <mensura/mensura.hpp>

int main(int argc, char** argv) try {
  const mensura::Table file(argc > 1 ? argv[1] : "examples/data/german.csv");
  const mensura::DataFrame table = file.frame(file.feature_columns());  // Numbers, text and gaps.
  const mensura::Labels labels = file.labels(file.label_column());
  const auto [encoder, learned, report] = mensura::fit_table(mensura::Auto{}, table, labels);

  const mensura::NeighbourIndex index(learned, encoder.encode(table));
  const auto nearest = index.search(encoder.encode(table.record(0)), 4);
  for (const mensura::Index row : nearest.ids.row(0))
    std::cout << "row " << row << ": " << labels[row] << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
