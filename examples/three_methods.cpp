#include <iostream>

#include <mensura/mensura.hpp>

int main() {
  // The class is whether the first two columns have the same sign. The other six are noise.
  const Eigen::MatrixXf rows = Eigen::MatrixXf::Random(1000, 8);
  const Eigen::VectorXi classes = (rows.col(0).array() * rows.col(1).array() > 0).cast<int>();
  const Eigen::MatrixXf x = rows.topRows(700);
  const Eigen::VectorXi y = classes.head(700);

  const auto curves = mensura::Cdml{}.fit(x, y).metric;
  const auto kernel = mensura::Rkml{}.fit(x, y).metric;
  const auto refined = mensura::Refinement{.strength = 0.1}.apply(curves).metric;

  const auto test = [&](const char* name, const mensura::Metric auto& metric) {
    const mensura::KnnClassifier classifier(metric, x, y);
    const Eigen::VectorXi predicted = classifier.predict(rows.bottomRows(300));
    std::cout << name << ": 5-NN error " << mensura::error_rate(predicted, classes.tail(300))
              << '\n';
  };
  test("Euclidean", mensura::Euclidean<float>(8));
  test("curvilinear", curves);
  test("kernel", kernel);
  test("refined", refined);
}
