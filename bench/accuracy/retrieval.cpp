#include "suites.hpp"

namespace mensura::bench {

void retrieval_suite(const Path& data) {
  const auto read_split = [&](const std::string& split) {
    const std::string stem = (data / "retrieval" / ("omniglot." + split)).string();
    return Sample{read_npy<float>(stem + ".x.npy"), read_npy_labels(stem + ".labels.npy")};
  };
  const Sample validation = read_split("val");
  const Sample test = read_split("test");
  const Normalized trained(
      Mahalanobis<float>::from_factor(read_npy<float>(data / "retrieval" / "omniglot.head.npy")));
  const auto print_scores = [&](const std::string& name, const auto& metric) {
    const RetrievalScores s = evaluate_retrieval(metric, test.x, test.y);
    print_row(name, {100 * s.precision_at_1, 100 * s.r_precision, 100 * s.map_at_r, 100 * s.map,
                     100 * s.mean_reciprocal_rank});
  };
  const auto name_of = [](const Refinement& how) {
    return detail::concat(to_string(how.rule), ", r = ", how.strength);
  };

  print_header({"matrix", "precision at 1", "R-precision", "MAP@R", "mAP", "reciprocal rank"});
  print_scores("trained", trained);
  using Rule = Refinement::Rule;
  for (const Refinement& how : {Refinement{Rule::identity, 0.5},
                                {Rule::identity, 1},
                                {Rule::random, 1},
                                {Rule::diagonal},
                                {Rule::diagonal, 1}}) {
    print_scores(name_of(how), how.apply(trained).metric);
  }
  print_scores(
      "diagonal, r = 1, clipped",
      Refinement{.rule = Rule::diagonal, .strength = 1, .flip = false}.apply(trained).metric);
  const auto choice = choose_refinement(trained, validation.x, validation.y);
  print_scores("chosen on `val`: " + name_of(choice.trials[choice.best].refinement), choice.metric);
}

}  // namespace mensura::bench
