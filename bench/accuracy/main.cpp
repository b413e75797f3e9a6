#include <map>

#include "suites.hpp"

int main(int argc, char** argv) try {
  namespace bench = mensura::bench;
  const std::map<std::string, void (*)(const bench::Path&)> suites{
      {"classification", bench::classification_suite},
      {"auto", bench::auto_suite},
      {"noisy", bench::noisy_suite},
      {"degrees", bench::degrees_suite},
      {"tuned", bench::tuned_suite},
      {"linear", bench::linear_suite},
      {"verification", bench::verification_suite},
      {"plane", bench::plane_suite},
      {"fashion", bench::fashion_suite},
      {"tagging", bench::tagging_suite},
      {"retrieval", bench::retrieval_suite},
  };
  if (argc != 3 || !suites.contains(argv[1])) {
    std::cerr << "usage: mensura-accuracy SUITE DATA_FOLDER\nsuites:";
    for (const auto& suite : suites) std::cerr << ' ' << suite.first;
    std::cerr << '\n';
    return 2;
  }
  suites.at(argv[1])(argv[2]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
