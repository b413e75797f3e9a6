#include "suites.hpp"

namespace mensura::bench {
namespace {

struct Contender {
  std::string name;
  AnyLearner<float> learner;
};

/// `Cdml` with the ready candidates, chosen among on the training rows.
struct TunedCdml {
  [[nodiscard]] static Fitted<Curvilinear<float>> fit(const Matrix<float>& x, const Labels& y,
                                                      const Control& control) {
    auto choice = choose_learner(cdml_candidates(), x, y, {}, control);
    return {std::move(choice.metric), std::move(choice.report)};
  }
};

/// A quarter of `labels`, drawn at random, get another class.
Labels with_mistakes(const Labels& labels) {
  detail::Random random(0);
  const Index classes = labels.class_count();
  Labels noisy;
  for (const Index code : labels.codes()) {
    const Index shift = random.uniform() < 0.25 ? 1 + random.below(classes - 1) : 0;
    noisy.push_back(labels.classes()[(code + shift) % classes]);
  }
  return noisy;
}

enum class Training : std::uint8_t { clean, noisy };

/// Each figure is the mean over `seeds` seeds, counted from 0.
void print_tables(const Path& data, const std::vector<Contender>& contenders, std::uint64_t seeds,
                  Training training = Training::clean) {
  const auto errors_on = [&](const char* name) {
    const Sample table = read_table(data, name);
    std::vector<double> errors(contenders.size(), 0);
    double tested = 0;
    for (const Split& fold : protocol_folds(table)) {
      Sample train = subset(table, fold.train);
      if (training == Training::noisy) train.y = with_mistakes(train.y);
      const Sample test = subset(table, fold.test);
      for (std::uint64_t seed = 0; seed < seeds; ++seed) {
        tested += static_cast<double>(test.x.rows());
        for (std::size_t c = 0; c < contenders.size(); ++c) {
          errors[c] +=
              static_cast<double>(test.x.rows()) *
              error_percent(contenders[c].learner.fit(train.x, train.y, {.seed = seed}).metric,
                            train, test);
        }
      }
    }
    for (double& error : errors) error /= tested;
    print_row(name, errors);
    return errors;
  };

  std::vector<std::string> names{"table"};
  for (const Contender& each : contenders) names.push_back(each.name);
  print_header(names);
  std::vector<double> means(contenders.size(), 0);
  for (const char* const name : small_tables) {
    const std::vector<double> errors = errors_on(name);
    for (std::size_t c = 0; c < errors.size(); ++c) means[c] += errors[c] / small_tables.size();
  }
  print_row("**mean of these 12**", means);
  if (training == Training::noisy) return;
  for (const char* const name : large_tables) errors_on(name);
}

}  // namespace

void classification_suite(const Path& data) {
  print_tables(data,
               {Contender{"Euclidean", ScaledEuclidean{}},
                Contender{"`Cdml`, degree 1", Cdml{.degree = 1}}, Contender{"`Cdml{}`", Cdml{}}},
               3);
}

void auto_suite(const Path& data) {
  print_tables(data, {Contender{"`AdaptiveRkml{}`", AdaptiveRkml{}}, Contender{"`Auto{}`", Auto{}}},
               3);
}

void noisy_suite(const Path& data) {
  print_tables(data,
               {{"Euclidean", ScaledEuclidean{}},
                {"`Cdml{}`", Cdml{}},
                {"early", Cdml{.early_stopping = true}},
                {"`Nca{}`", Nca{}},
                {"early", Nca{.early_stopping = true}},
                {"`Lmnn{}`", Lmnn{}},
                {"early", Lmnn{.early_stopping = true}},
                {"`Auto{}`", Auto{}}},
               1, Training::noisy);
}

void degrees_suite(const Path& data) {
  std::vector<Contender> contenders;
  for (const int degree : {2, 3, 4, 6, 10})
    contenders.push_back({detail::concat("degree ", degree), Cdml{.degree = degree}});
  print_tables(data, contenders, 1);
}

void tuned_suite(const Path& data) { print_tables(data, {{"`Cdml`, tuned", TunedCdml{}}}, 1); }

void linear_suite(const Path& data) {
  print_tables(data,
               {{"`Nca{}`", Nca{}},
                {"`Lmnn{}`", Lmnn{}},
                {"`Lfda{}`", Lfda{}},
                {"`Itml{}`", Itml{}},
                {"`Rca{}`", Rca{}},
                {"`Kissme{}`", Kissme{}},
                {"`Rkml{}`", Rkml{}}},
               1);
}

void verification_suite(const Path& data) {
  print_header({"table", "Euclidean", "`Cdml`, degree 1", "`Cdml{}`"});
  for (const char* const name : {"letter", "segment"}) {
    const Sample table = read_table(data, name);
    Split fold = protocol_folds(table).front();
    fold.test.resize(std::min<std::size_t>(fold.test.size(), 1500));
    const Sample train = subset(table, fold.train);
    const Sample held_out = subset(table, fold.test);
    const Pairs pairs = sample_pairs(train.y);
    const auto auc = [&](const AnyMetric<float>& metric) {
      return evaluate_verification(metric, held_out.x, all_pairs(held_out.y)).auc();
    };
    print_row(
        name,
        {auc(ScaledEuclidean{}.fit(train.x).metric),
         auc(Cdml{.degree = 1}.fit(train.x, pairs).metric), auc(Cdml{}.fit(train.x, pairs).metric)},
        4);
  }
}

void plane_suite(const Path& /*data*/) {
  constexpr std::uint64_t draws = 5;
  const std::vector<Index> rows = detail::first_indices(600);
  print_header({"set", "one line", "one curve of degree 10", "its worst draw"});
  for (const auto& [name, shape] : {std::pair{"moons", test::Shape::moons},
                                    {"circles", test::Shape::circles},
                                    {"crossing lines", test::Shape::crossing}}) {
    std::vector<double> errors(3, 0);
    for (std::uint64_t seed = 1; seed <= draws; ++seed) {
      const Sample all = test::plane_set<float>(shape, 600, seed);
      const Sample train = subset(all, std::span(rows).first(360));
      const Sample held_out = subset(all, std::span(rows).subspan(360));
      const auto error_at = [&](int degree) {
        return error_percent(Cdml{.curves = 1, .degree = degree}.fit(train.x, train.y).metric,
                             train, held_out);
      };
      const double curved = error_at(10);
      errors = {errors[0] + error_at(1) / draws, errors[1] + curved / draws,
                std::max(errors[2], curved)};
    }
    print_row(name, errors);
  }
}

void fashion_suite(const Path& /*data*/) {
  const Sample train = read_fashion_mnist(true);
  const Sample test = read_fashion_mnist(false);
  print_header({"method", "error", "fit seconds"});
  for (const auto& [name, learner] :
       {Contender{"Euclidean", ScaledEuclidean{.scaling = Scaling::none}},
        Contender{"`Cdml{}`", Cdml{}}, Contender{"`Rkml`, 250 landmarks", Rkml{.landmarks = 250}},
        Contender{"`Rkml`, 1000 landmarks", Rkml{.landmarks = 1000}},
        Contender{"`Rkml`, 4000 landmarks", Rkml{.landmarks = 4000}},
        Contender{"`Rkml`, 4000 random landmarks",
                  Rkml{.landmarks = 4000, .landmark_choice = LandmarkChoice::random}}}) {
    const Stopwatch watch;
    const AnyMetric<float> metric = learner.fit(train.x, train.y).metric;
    const double seconds = watch.seconds();
    print_row(name, {error_percent(metric, train, test), seconds});
  }
}

}  // namespace mensura::bench
