#include <iostream>

#include <mensura/mensura.hpp>

int main(int argc, char** argv) try {
  const auto [x, y, columns] =
      mensura::read_csv<float>(argc > 1 ? argv[1] : "examples/data/iris.csv");

  const auto [metric, report] = mensura::Cdml{}.fit(x, y);
  std::cout << report << "distance: " << metric.distance(x.row(0), x.row(1)) << '\n';

  const mensura::KnnClassifier classifier(metric, x, y);
  std::cout << "row 0 looks like: " << classifier.predict(x.row(0))[0] << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
