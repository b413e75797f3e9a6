#include <iostream>

#include <mensura/mensura.hpp>

#include "refusal.hpp"

// The main job, on the letter table: learning must beat the Euclidean distance.
int main(int argc, char** argv) try {
  const auto table = mensura::read_csv<float>(argc > 1 ? argv[1] : "letter.csv");
  const std::array fold{mensura::interleaved_folds(table.rows.rows()).front()};
  const auto error = [&](const auto& learner) {
    return mensura::cross_validate(learner, table.rows, table.labels, fold).error;
  };
  const double plain = error(mensura::ScaledEuclidean{});
  const double learned = error(mensura::Cdml{.steps = 500});
  std::cout << to_string(mensura::instruction_set()) << ", held-out error: " << plain << " -> "
            << learned << '\n';
  return learned < 0.7 * plain && refuses_nan() ? 0 : 1;
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 2;
}
