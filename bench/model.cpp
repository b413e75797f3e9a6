#include <iostream>

#include <mensura/mensura.hpp>

#include "timing.hpp"

// The C++ side of peers/bindings.py: mensura-model METHOD KNOWN.csv QUERIES.csv prints the seconds
// of a fit and of a batch of predictions, on tables that are already in memory.

namespace mensura::bench {
namespace {

void time_model(const std::string& method, const Data& rows, const Labels& labels,
                const Data& queries) {
  const Stopwatch fitting;
  const Model model = Model::fit(rows, {.supervision = labels, .method = method}).model;
  std::cout << fitting.seconds() << ' ';
  const Stopwatch predicting;
  const std::size_t count = model.predict(queries, {.neighbours = 0}).size();
  std::cout << predicting.seconds() << ' ' << count << '\n';
}

}  // namespace
}  // namespace mensura::bench

int main(int argc, char** argv) try {
  if (argc != 4) throw std::invalid_argument("usage: mensura-model METHOD KNOWN.csv QUERIES.csv");
  const mensura::DataFile known(argv[2], {.label = "label"});
  const mensura::DataFile queries(argv[3], {.label = "label"});
  const std::vector<std::string> columns = known.feature_columns();
  if (known.has_text_or_gaps()) {
    mensura::bench::time_model(argv[1], known.frame(columns), known.labels("label"),
                               queries.frame(columns));
  } else {
    mensura::bench::time_model(argv[1], known.numbers<float>(columns), known.labels("label"),
                               queries.numbers<float>(columns));
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
