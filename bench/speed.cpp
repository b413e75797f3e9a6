#include <iostream>

#include "data_sets.hpp"

// Mensura's side of one job of peers/compare.py: the same arguments and output as peers/peer.py.

namespace mensura::bench {
namespace {

double peak_megabytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  double kibibytes = 0;
  status >> kibibytes;
  return kibibytes / 1024;
}

Sample read_part(const Path& folder, const std::string& part) {
  return {read_npy<float>(folder / (part + ".x.npy")), read_npy_labels(folder / (part + ".y.npy"))};
}

void run_job(const std::string& job, const Path& folder) {
  const Sample train = read_part(folder, "train");
  const Sample held_out = read_part(folder, "test");
  const auto print_cost = [](const Stopwatch& watch) {
    std::cout << watch.seconds() << ' ' << peak_megabytes();
  };
  if (job == "search") {
    const Stopwatch watch;
    const auto found =
        NeighbourIndex(Euclidean<float>(train.x.cols()), train.x).search(held_out.x, 10);
    print_cost(watch);
    const std::vector<Index> nearest(found.ids.col(0).begin(), found.ids.col(0).end());
    std::cout << ' ' << 100 * error_rate(train.y.select(nearest), held_out.y) << '\n';
    return;
  }
  const std::map<std::string, AnyLearner<float>> learners{
      {"cdml", Cdml{}},
      {"nca", Nca{}},
      {"lmnn", Lmnn{}},
      {"euclidean", ScaledEuclidean{}},
      {"lfda", Lfda{}},
      {"rkml", Rkml{}},
      {"rkml-4000", Rkml{.kernel = Kernel::rbf(train.x.cols()),
                         .landmarks = 4000,
                         .ridge = 0.01,
                         .landmark_choice = LandmarkChoice::random,
                         .scaling = Scaling::none}}};
  const Stopwatch watch;
  const AnyMetric<float> metric = learners.at(job).fit(train.x, train.y).metric;
  print_cost(watch);
  std::cout << ' ' << error_percent(metric, train, held_out) << '\n';
}

}  // namespace
}  // namespace mensura::bench

int main(int argc, char** argv) try {
  if (argc != 3) throw mensura::OptionError("usage: mensura-speed JOB FOLDER");
  mensura::bench::run_job(argv[1], argv[2]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
