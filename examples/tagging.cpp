#include <iostream>

#include <mensura/mensura.hpp>

// Learns a kernel metric from tagged histograms, and tags new ones. TAGS is rows x tags, 0 or 1.
int main(int argc, char** argv) try {
  if (argc != 4) throw mensura::OptionError("usage: HISTOGRAMS.npy TAGS.npy NEW_HISTOGRAMS.npy");
  const auto x = mensura::read_npy<float>(argv[1]);
  const mensura::Tags tags(mensura::read_npy<float>(argv[2]));

  const auto [metric, report] = mensura::Rkml{.kernel = mensura::Kernel::hellinger()}.fit(x, tags);
  std::cerr << report;

  const mensura::Annotator annotator(metric, x, tags);
  const mensura::Tags found = annotator.annotate(mensura::read_npy<float>(argv[3]), 5);
  for (mensura::Index row = 0; row < found.size(); ++row) {
    for (const auto [tag, share] : found[row]) std::cout << found.name(tag) << ' ';
    std::cout << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
