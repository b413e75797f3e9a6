#include <iostream>

#include <mensura/model.hpp>

int main() try {
  const auto [model, report] =
      mensura::Model::fit("examples/data/customers.csv", {.label = "churned", .id = "customer"});
  model.save("churn.npz");

  const auto served = mensura::Model::load("churn.npz");  // In your service.
  const auto answer =
      served.predict({{"age", 31}, {"plan", "basic"}, {"income", {}}, {"calls", 1}});
  std::cout << answer.label << ", with probability " << answer.probability << "; most like "
            << answer.neighbours[0].id << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
