#include <iostream>

#include <mensura/mensura.hpp>

// From the weights of a network's last linear layer to a refined, saved cosine metric. The
// features are that layer's inputs, for classes that the network was not trained on.
int main(int argc, char** argv) try {
  if (argc != 5) throw mensura::OptionError("usage: WEIGHTS.npy FEATURES.npy LABELS.npy MODEL.npz");
  const auto weights = mensura::read_npy<float>(argv[1]);  // outputs x inputs
  const auto features = mensura::read_npy<float>(argv[2]);
  const mensura::Labels labels = mensura::read_npy_labels(argv[3]);

  const mensura::Normalized trained(mensura::Mahalanobis<float>::from_factor(weights));
  const auto choice = mensura::choose_refinement(trained, features, labels);
  mensura::save(choice.metric, argv[4]);

  const auto& [refinement, scores] = choice.trials[choice.best];
  std::cout << to_string(refinement.rule) << " at strength " << refinement.strength << ": MAP@R "
            << choice.trials[0].scores.map_at_r << " -> " << scores.map_at_r << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
