#include <iostream>

#include <mensura/mensura.hpp>

#include "refusal.hpp"

// The library alone. It learns, and it saves again a model whose encoder it cannot read, which is
// at the path that it is given.
int main(int argc, char** argv) try {
  const Eigen::MatrixXf x = Eigen::MatrixXf::Random(400, 8);
  const Eigen::VectorXi y = (x.col(0).array() * x.col(1).array() > 0).cast<int>();
  const auto error = [&](const auto& learner) {
    return mensura::cross_validate(learner, x, y).error;
  };
  const double plain = error(mensura::ScaledEuclidean{});
  const double learned = error(mensura::Cdml{.steps = 100});
  std::cout << to_string(mensura::instruction_set()) << ", held-out error: " << plain << " -> "
            << learned << '\n';

  const auto file = mensura::load_with_metadata<float>(argc > 1 ? argv[1] : "auto.npz");
  std::stringstream copy;
  save(file.metric, copy);
  const bool keeps_encoder =
      file.metadata.encoder && mensura::load_with_metadata<float>(copy).metadata == file.metadata;
  return learned < 0.7 * plain && keeps_encoder && refuses_nan() ? 0 : 1;
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 2;
}
