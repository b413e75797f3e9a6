#include <iomanip>
#include <iostream>

#include <mensura/mpi/fit.hpp>

#include "data_sets.hpp"

// Fits on MPI's ranks beside the same fits in one process, on the data in the folder that is given.
// Row i goes to rank i mod their count, and the one process gets the ranks' rows in turn.

namespace mensura::bench {
namespace {

/// The largest difference between two metrics' distances, as a share of the largest distance.
double disagreement(const AnyMetric<float>& a, const AnyMetric<float>& b, const Matrix<float>& x) {
  double difference = 0;
  double most = 0;
  for (Index i = 0; i < 200; ++i) {
    const Index other = x.rows() - 1 - 7 * i;
    const double distance = a.distance(x.row(i), x.row(other));
    difference = std::max(difference, std::abs(distance - b.distance(x.row(i), x.row(other))));
    most = std::max(most, distance);
  }
  return difference / most;
}

template <class Learner>
void compare(const char* name, const Learner& learner, const Sample& train, const Sample& test) {
  const detail::MpiTeam team(MPI_COMM_WORLD);
  std::vector<Index> order = detail::first_indices(train.x.rows());
  std::ranges::sort(order, {}, [&](Index row) { return std::pair(row % team.size(), row); });
  const Sample all = subset(train, order);
  std::erase_if(order, [&](Index row) { return row % team.size() != team.rank(); });
  const Sample own = subset(train, order);
  const Control one_thread{.threads = 1};
  const AnyMetric<float> shared =
      mpi::fit(MPI_COMM_WORLD, learner, own.x, own.y, one_thread).metric;
  if (team.rank() != 0) return;
  const AnyMetric<float> alone = learner.fit(all.x, all.y, one_thread).metric;
  std::cout << "| " << name << " | " << team.size() << " | " << std::setprecision(3)
            << error_percent(shared, train, test) << " | " << error_percent(alone, train, test)
            << " | " << std::setprecision(1) << disagreement(alone, shared, test.x) << " |\n"
            << std::flush;
}

void compare_all(const Path& data) {
  const Sample letter = read_table(data, "letter");
  const Split fold = protocol_folds(letter)[0];
  const Sample train = subset(letter, fold.train);
  const Sample test = subset(letter, fold.test);
  compare("`Rkml` on letter", Rkml{.landmarks = 1000}, train, test);
  compare("`AdaptiveRkml` on letter", AdaptiveRkml{.landmarks = 1000}, train, test);
  compare("`Nca` on letter", Nca{}, train, test);

  const auto banking = [&](const std::string& part) {
    const std::string stem = (data / "embeddings" / "banking77.").string() + part;
    return Sample{read_npy<float>(stem + ".npy"), read_npy_labels(stem + ".labels.npy")};
  };
  compare("`Adapter` on BANKING77", Adapter{}, banking("train"), banking("test"));
}

}  // namespace
}  // namespace mensura::bench

int main(int argc, char** argv) try {
  if (argc != 2) throw mensura::OptionError("usage: mensura-ranks DATA_FOLDER");
  int granted = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &granted);
  mensura::bench::compare_all(argv[1]);
  MPI_Finalize();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
