#include <iostream>

#include <mensura/mensura.hpp>

// Learns a kernel metric from tagged histograms, and tags new ones. TAGS is an array of rows x
// tags, or text with a line of tags for each row.
int main(int argc, char** argv) try {
  if (argc != 4) throw mensura::OptionError("usage: HISTOGRAMS.npy TAGS NEW_HISTOGRAMS.npy");
  const mensura::DataFile file(argv[1]);
  const auto x = file.rows<float>();
  const mensura::Tags tags = mensura::read_tags(argv[2], file).value;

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
