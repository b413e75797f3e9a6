#include "suites.hpp"

namespace mensura::bench {
namespace {

struct TaggedRows {
  Matrix<float> x;
  Tags tags;
};

TaggedRows read_corel(const Path& data, const std::string& split) {
  const std::string stem = (data / "tags" / ("corel5k." + split)).string();
  return {read_npy<float>(stem + ".x.npy"), Tags(read_npy<float>(stem + ".tags.npy"))};
}

/// One class for each row, as hard similarities need: its rarest tag.
Labels rarest_tags(const Tags& tags) {
  std::vector<Index> uses(tags.tag_count(), 0);
  for (Index row = 0; row < tags.size(); ++row) {
    for (const Tags::Entry& entry : tags[row]) ++uses[entry.tag];
  }
  Labels labels;
  for (Index row = 0; row < tags.size(); ++row) {
    const auto entries = tags[row];
    const auto rarest = std::ranges::min_element(
        entries, {}, [&](const Tags::Entry& entry) { return uses[entry.tag]; });
    labels.push_back(entries.empty() ? -1 : rarest->tag);
  }
  return labels;
}

}  // namespace

void tagging_suite(const Path& data) {
  const TaggedRows train = read_corel(data, "train");
  const TaggedRows test = read_corel(data, "test");
  const auto print_scores = [&](const std::string& name, const auto& model) {
    const AnnotationScores s =
        evaluate_annotation(Annotator(model, train.x, train.tags).annotate(test.x), test.tags);
    print_row(name, {100 * s.precision, 100 * s.recall, 100 * s.f1}, 1);
  };
  const auto print_fit = [&](const std::string& name, const Rkml& learner) {
    print_scores(name, AnyMetric<float>(learner.fit(train.x, train.tags).metric));
  };

  const Kernel hellinger = Kernel::hellinger();
  const auto [automatic, report] = Rkml{.kernel = hellinger}.fit(train.x, train.tags);
  std::cout << report;
  print_header({"metric", "precision at 5", "recall at 5", "F1 at 5"});
  print_scores("Euclidean", AnyMetric<float>(Euclidean<float>(train.x.cols())));
  print_scores("**Hellinger, all else automatic**", AnyMetric<float>(automatic));
  print_scores("the same, by cosine", AnyMetric<float>(Normalized(automatic)));
  print_scores("the same, by inner product", InnerProduct(automatic));
  print_fit("raw tags", {.kernel = hellinger, .tag_form = Rkml::TagForm::raw});
  print_scores(
      "hard similarities (RKMLH)",
      AnyMetric<float>(Rkml{.kernel = hellinger}.fit(train.x, rarest_tags(train.tags)).metric));
  print_fit("linear kernel (RLML)", {.kernel = Kernel::linear(), .scaling = Scaling::uniform});
  print_fit("RBF kernel", {.scaling = Scaling::uniform});
  print_fit("chi-squared kernel", {.kernel = Kernel::chi_squared()});
  for (const Index landmarks : {100, 500, 4500}) {
    print_fit(detail::concat(landmarks, " landmarks"),
              {.kernel = hellinger, .landmarks = landmarks});
  }
  for (const Index rank : {30, 300, 1000}) {
    print_fit(detail::concat("2000 landmarks, rank ", rank, ", no ridge"),
              {.kernel = automatic.kernel(), .landmarks = 2000, .rank = rank, .ridge = 0});
  }
}

}  // namespace mensura::bench
