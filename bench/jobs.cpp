#include <functional>
#include <iostream>
#include <map>

#include "timing.hpp"

// The C++ side of peers/jobs.py, which makes the files. `mensura-jobs FORMAT ROLE METHOD
// [SETTING=VALUE...] JOB...` prints the seconds of a fit and of each job, on rows in memory.

namespace mensura::bench {
namespace {

Data read_rows(const Path& path) {
  if (path.extension() == ".csv") return DataFile(path).frame();
  if (path.extension() == ".npy") return read_npy<float>(path);
  return DataFile(path).rows<float>();
}

/// The first hundred, or none if they are sparse.
std::vector<Data> single_rows(const Path& path) {
  std::vector<Data> rows;
  if (path.extension() == ".csv") {
    const DataFrame frame = DataFile(path).frame();
    for (Index i = 0; i < 100; ++i) rows.emplace_back(frame.record(i));
  } else if (path.extension() == ".npy") {
    const Matrix<float> matrix = read_npy<float>(path);
    for (Index i = 0; i < 100; ++i) rows.emplace_back(Matrix<float>(matrix.row(i)));
  }
  return rows;
}

Supervision read_supervision(const std::string& role) {
  if (role == "targets") return Targets(read_npy<double>("y.npy"));
  if (role == "tags") return Tags(read_npy<float>("y.npy"));
  return role == "labels" || role == "learner" ? read_npy_labels("y.npy") : Supervision();
}

/// The median of as many calls as fit in about a third of a second.
double seconds_of(const std::function<void(Index)>& job) {
  const double first = median_time(1, job);
  return first > 0.3 ? first : median_time(std::min(std::llround(0.3 / first) + 2, 99LL), job);
}

void time_jobs(std::span<const std::string> words) {
  const std::string& format = words[0];
  const std::string& role = words[1];
  Record settings;
  std::vector<std::string> wanted;
  for (const std::string& word : words.subspan(3)) {
    const std::size_t at = word.find('=');
    if (at == std::string::npos) wanted.push_back(word);
    if (at != std::string::npos) settings[word.substr(0, at)] = word.substr(at + 1);
  }
  const Data known = read_rows("known." + format);
  const Data queries = read_rows("queries." + format);
  const std::vector<Data> one = single_rows("queries." + format);
  FitOptions options{.supervision = read_supervision(role),
                     .method = {words[2], settings},
                     .keep_rows = role != "learner"};
  if (std::ranges::count(wanted, "reasons") > 0) options.keep_columns = {"*"};

  std::optional<Model> fitted;
  print("fit", seconds_of([&](Index) { fitted = Model::fit(known, options).model; }));
  Model model = fitted.value();  // NOLINT(bugprone-unchecked-optional-access)
  model.save("model.npz");
  const Matrix<float> numbers = format == "npy" ? read_npy<float>("known.npy") : Matrix<float>();
  const Labels labels = role == "learner" ? read_npy_labels("y.npy") : Labels();
  const auto job = [](auto call) { return [call](Index i) { static_cast<void>(call(i)); }; };
  const std::map<std::string, std::function<void(Index)>> jobs{
      {"predict", job([&](Index) { return model.predict(queries, {.neighbours = 0}); })},
      {"predict_one", job([&](Index i) { return model.predict(one[i], {.neighbours = 0}); })},
      {"intervals",
       job([&](Index) { return model.predict(queries, {.neighbours = 0, .coverage = 0.9}); })},
      {"reasons",
       job([&](Index i) { return model.predict(one[i], {.neighbours = 3, .reasons = 3}); })},
      {"explain", job([&](Index) { return model.explain(queries); })},
      {"explain_pair", job([&](Index i) { return model.explain(one[i], one[i + 1]); })},
      {"compare", job([&](Index) { return Model::compare(known, options); })},
      {"embed", job([&](Index) { return model.embed(queries); })},
      {"embed_one", job([&](Index i) { return model.embed(one[i]); })},
      {"evaluate",
       job([&](Index) { return evaluate_retrieval(model.metric<float>(), numbers, labels); })},
      {"cluster", job([&](Index) { return KMeans{}.cluster(model.metric<float>(), numbers); })},
      {"search", job([&](Index) { return model.search(queries); })},
      {"search_one", job([&](Index i) { return model.search(one[i]); })},
      {"load", job([&](Index) { return Model::load("model.npz"); })},
      {"add", job([&](Index i) { return model.add(one[i]); })},
      {"remove", [&](Index) { model.remove({std::to_string(model.size() - 1)}); }},
      {"link", job([&](Index) { return model.link(queries); })},
      {"duplicates", job([&](Index) { return model.duplicates(known); })}};
  for (const std::string& name : wanted) {
    if (name == "reasons") jobs.at(name)(0);  // The first call prepares for the others.
    print(name, seconds_of(jobs.at(name)));
  }
}

}  // namespace
}  // namespace mensura::bench

int main(int argc, char** argv) try {
  if (argc < 4) throw mensura::OptionError("usage: mensura-jobs FORMAT ROLE METHOD [WORD...]");
  mensura::bench::time_jobs(std::vector<std::string>(argv + 1, argv + argc));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
