#include <iostream>
#include <thread>

#include "data_sets.hpp"
#include "memory.hpp"

// Mensura's side of one job of the scripts in peers/: the same arguments and output as peer.py.
// With a third argument, it asks the job to stop after so many seconds, and prints how long that
// took.

namespace mensura::bench {
namespace {

Sample read_part(const Path& folder, const std::string& part) {
  return {read_npy<float>(folder / (part + ".x.npy")), read_npy_labels(folder / (part + ".y.npy"))};
}

/// A job's data, and the clock on its one timed call.
class Job {
 public:
  Job(const Path& in, std::optional<double> stop_after)
      : folder(in),
        train(read_part(in, "train")),
        held_out(read_part(in, "test")),
        stop_after_(stop_after) {}

  /// Prints the seconds that `work(control)` takes, and the peak memory.
  template <std::invocable<Control> Work>
  auto timed(const Work& work) const {
    if (stop_after_) time_a_stop(work);
    const Stopwatch watch;
    auto result = work(Control{});
    std::cout << watch.seconds() << ' ' << peak_megabytes() << ' ';
    return result;
  }

  template <class Learner, class Supervision>
  [[nodiscard]] double fit(const Learner& learner, const Supervision& supervision) const {
    const auto work = [&](const Control& control) -> AnyMetric<float> {
      return learner.fit(train.x, supervision, control).metric;
    };
    return error_percent(timed(work), train, held_out);
  }

  Path folder;
  Sample train;
  Sample held_out;

 private:
  template <class Work>
  [[noreturn]] void time_a_stop(const Work& work) const {
    const double delay = stop_after_.value_or(0);
    std::stop_source source;
    const Stopwatch watch;
    std::thread([&] {
      std::this_thread::sleep_for(std::chrono::duration<double>(delay));
      source.request_stop();
    }).detach();
    try {
      static_cast<void>(work(Control{.stop = source.get_token()}));
    } catch (const Error&) {
      if (!source.stop_requested()) throw;
    }
    std::cout << std::max(watch.seconds() - delay, 0.0) << ' ' << peak_megabytes() << " 0\n"
              << std::flush;
    std::_Exit(0);
  }

  std::optional<double> stop_after_;
};

double search(const Job& job) {
  const auto found = job.timed([&](const Control& control) {
    return NeighbourIndex(Euclidean<float>(job.train.x.cols()), job.train.x, control)
        .search(job.held_out.x, 10, control);
  });
  const std::vector<Index> nearest(found.ids.col(0).begin(), found.ids.col(0).end());
  return 100 * error_rate(job.train.y.select(nearest), job.held_out.y);
}

double retrieve(const Job& job) {
  const Euclidean<float> metric(job.train.x.cols());
  const RetrievalScores scores = job.timed([&](const Control& control) {
    return evaluate_retrieval(metric, job.train.x, job.train.y, {}, control);
  });
  return 100 * (1 - scores.precision_at_1);
}

/// The folder's model, which is trained and left there if there is none yet.
AnyMetric<float> saved_curves(const Job& job, int degree) {
  const Path path = job.folder / detail::concat("degree-", degree, ".npz");
  if (!exists(path)) save(Cdml{.degree = degree}.fit(job.train.x, job.train.y).metric, path);
  return load<float>(path);
}

/// A million rows or so.
double embed(const Job& job) {
  const AnyMetric<float> metric = saved_curves(job, 2);
  Matrix<float> out(job.train.x.rows(), metric.output_dimension());
  return job.timed([&](const Control& control) {
    for (Index done = 0; done < 1'000'000; done += out.rows())
      metric.embed(job.train.x, out, control);
    return 0;
  });
}

double trace(const Job& job, int degree) {
  const AnyMetric<float> metric = saved_curves(job, degree);
  return job.timed([&](Control control) {
    control.threads = 1;
    static_cast<void>(metric.get_if<Curvilinear<float>>()->arc_lengths(job.held_out.x, control));
    return 0;
  });
}

/// Chooses the strength of the identity rule for a random layer of 512 outputs.
double refine(const Job& job) {
  const Normalized layer(Mahalanobis<float>::from_factor(
      detail::Random(1).normal_matrix<float>(512, job.train.x.cols())));
  RefinementSweep sweep;
  std::erase_if(sweep.candidates,
                [](const Refinement& how) { return how.rule != Refinement::Rule::identity; });
  const auto choice = job.timed([&](const Control& control) {
    return choose_refinement(layer, job.train.x, job.train.y, sweep, control);
  });
  return 100 * (1 - choice.trials[choice.best].scores.map_at_r);
}

double from_tags(const Job& job, std::optional<Rkml::TagForm> form) {
  return job.fit(Rkml{.landmarks = 500, .tag_form = form},
                 Tags(read_npy<float>(job.folder / "tags.npy")));
}

double run(const std::string& name, const Job& job) {
  const Labels& y = job.train.y;
  if (name == "search") return search(job);
  if (name == "retrieve") return retrieve(job);
  if (name == "embed") return embed(job);
  if (name == "refine") return refine(job);
  if (name.starts_with("trace-")) return trace(job, std::stoi(name.substr(6)));
  if (name == "tags") return from_tags(job, {});
  if (name == "raw-tags") return from_tags(job, Rkml::TagForm::raw);
  if (name == "cdml-pairs") return job.fit(Cdml{}, sample_pairs(y, {.count = 20000}));
  if (name == "mlkr")
    return job.fit(Mlkr{}, Targets(std::vector<double>(y.codes().begin(), y.codes().end())));
  if (name == "lmnn-nearest") return job.fit(Lmnn{.impostors = 3}, y);  // The loss that mlpack has.
  const std::map<std::string, AnyLearner<float>> learners{
      {"auto", Auto{.scaling = Scaling::standardize}},
      {"cdml", Cdml{}},
      {"cdml-threaded", Cdml{.curves = 32, .degree = 10, .start = Cdml::Start::threaded}},
      {"nca", Nca{}},
      {"lmnn", Lmnn{}},
      {"euclidean", ScaledEuclidean{}},
      {"lfda", Lfda{}},
      {"itml", Itml{}},
      {"mmc", Mmc{}},
      {"sdml", Sdml{}},
      {"lsml", Lsml{}},
      {"scml", Scml{}},
      {"rca", Rca{}},
      {"kissme", Kissme{}},
      {"whitening", Whitening{}},
      {"nystrom", Nystrom{}},
      {"rkml", Rkml{}},
      {"rkml-4000", Rkml{.kernel = Kernel::rbf(job.train.x.cols()),
                         .landmarks = 4000,
                         .ridge = 0.01,
                         .landmark_choice = LandmarkChoice::random,
                         .scaling = Scaling::none}}};
  return job.fit(learners.at(name), y);
}

}  // namespace
}  // namespace mensura::bench

int main(int argc, char** argv) try {
  if (argc != 3 && argc != 4)
    throw mensura::OptionError("usage: mensura-speed JOB FOLDER [SECONDS]");
  const mensura::bench::Job job(argv[2],
                                argc == 4 ? std::optional(std::stod(argv[3])) : std::nullopt);
  std::cout << mensura::bench::run(argv[1], job) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
