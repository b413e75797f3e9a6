#include <mensura/evaluate/matching.hpp>
#include <mensura/match/matcher.hpp>
#include <mensura/metric/any_metric.hpp>

#include "match/fit_matcher.hpp"
#include "match/linkage.hpp"
#include "support/helpers.hpp"
#include "support/people.hpp"

namespace mensura::test {
namespace {

detail::RecordIndex index_of(const DataFrame& table, const detail::TokenWeights& weights) {
  detail::RecordIndex index(table.cols());
  index.append(table, {table.names(), detail::GapMarks({})}, 2);
  index.weigh(weights, 2);
  return index;
}

/// Each row's group, by trying every two groups at each step.
Labels plain_average_linkage(const Matrix<double>& probabilities) {
  std::vector<Index> groups = detail::first_indices(probabilities.rows());
  while (true) {
    std::map<std::pair<Index, Index>, std::pair<double, double>> sums;
    for (Index n = 0; n < probabilities.size(); ++n) {
      const std::pair both(groups[n / probabilities.rows()], groups[n % probabilities.rows()]);
      if (both.first < both.second)
        sums[both] = {sums[both].first + probabilities(n), sums[both].second + 1};
    }
    std::pair<double, std::pair<Index, Index>> best{};
    for (const auto& [both, sum] : sums) best = std::max(best, {sum.first / sum.second, both});
    if (best.first < 0.5) return groups;
    std::ranges::replace(groups, best.second.second, best.second.first);
  }
}

}  // namespace

TEST_CASE("Without labels, the token metric of one column is the cosine of TF-IDF") {
  DataFrame table;
  table.add("name", {"a", "a", "a b", "c"});
  const Matcher matcher = Matcher::fit(table, Labels()).matcher;
  const AnyMetric<double> metric = matcher.metric<double>();
  static_assert(EmbeddingMetric<decltype(matcher.metric())>);
  const Matrix<double> rows = metric.embed(matcher.encode<double>(table));
  // A letter is a word and a triple. "a b" has those of b too, and its pair: three rare tokens.
  // A token counts as if a query had it too, and copies count once.
  const double common = 2 * detail::square(std::log(1 + 4.0 / 3));
  const double rare = 3 * detail::square(std::log(1 + 4.0 / 2));
  CHECK(rows.row(0).dot(rows.row(2)) == Approx(std::sqrt(common / (common + rare))));
  CHECK(rows.row(0).dot(rows.row(1)) == Approx(1));
  CHECK(rows.row(0).dot(rows.row(3)) == 0);
  CHECK(matcher.parts().weights.known.size() == 2);  // Nothing of b or c.
}

TEST_CASE("The gradient of the token metric's loss is that of finite differences") {
  const People people(6, 12, 1);
  const detail::TokenWeights weights{{1, 1, 1}};
  const detail::RecordIndex index = index_of(people.rows(0, 6), weights);
  const detail::TablePair tables(index, people.rows(6, 6),
                                 {people.table.names(), detail::GapMarks({})}, 1);
  const std::vector<detail::Contrast> contrasts{{0, {0, 1, 2}}, {1, {3, 1}}, {0, {5, 4}}};
  const detail::ContrastLoss loss(tables, weights, contrasts);
  const Vector<double> at =
      0.3 * random_matrix<double>(loss.first_offset() + loss.tokens().size(), 1);
  Vector<double> gradient;
  Vector<double> unused;
  loss.at(at, gradient);
  REQUIRE(gradient.norm() > 0.1);
  for (Index j = 0; j < 40; ++j) {
    const Vector<double> step = 1e-6 * Vector<double>::Unit(at.size(), j);
    CHECK(gradient[j] ==
          Approx((loss.at(at + step, unused) - loss.at(at - step, unused)) / 2e-6).margin(1e-6));
  }
}

TEST_CASE("The candidates of a small table are those of brute force") {
  const People people(40, 90, 2);
  const detail::RecordIndex index = index_of(people.table, {{1, 0.5, 2}});
  const detail::TablePair table(index);
  const auto lists = detail::find_candidates(table, detail::first_indices(90), {.count = 3}, 2);
  detail::PairFeatures features(table);
  for (Index row = 0; row < 90; ++row) {
    std::vector<double> cosines;
    for (Index other = 0; other < 90; ++other)
      cosines.push_back(other == row ? 0 : features.of(row, other)[0]);
    CHECK(lists[row][0].cosine == Approx(std::ranges::max(cosines)).margin(1e-6));
    CHECK(lists[row][2].cosine == Approx(cosines[lists[row][2].row]).margin(1e-6));
    const RowVector<double> one_way = features.of(row, 7);
    CHECK(one_way.isApprox(features.of(7, row)));
  }
}

TEST_CASE("Logistic regression finds the log odds of two groups") {
  const Matrix<double> features{{0}, {0}, {1}, {1}};
  const Vector<double> found =
      detail::LogisticProblem{features, Eigen::Array4d(1, 0, 1, 0), Eigen::Array4d(10, 30, 80, 20),
                              Eigen::Vector2d(1, 1), Eigen::Vector2d::Zero()}
          .solve(1);
  CHECK(found[1] == Approx(std::log(1.0 / 3)).margin(0.01));
  CHECK(found.sum() == Approx(std::log(4.0)).margin(0.01));
}

TEST_CASE("Average linkage agrees with trying every two groups") {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const Matrix<double> points = random_matrix<double>(14, 2, seed);
    Matrix<double> probabilities(14, 14);
    std::vector<detail::LikelyPair> pairs;
    for (Index n = 0; n < probabilities.size(); ++n) {
      probabilities(n) = std::exp(-0.5 * (points.row(n / 14) - points.row(n % 14)).norm());
      if (probabilities(n) >= 0.5) pairs.push_back({probabilities(n), n / 14, n % 14});
    }
    detail::AverageLinkage linkage(14, [&](Index a, Index b) { return probabilities(a, b); });
    linkage.merge_from(pairs, 0.5, 1);
    CHECK(Labels(linkage.groups()).codes() == plain_average_linkage(probabilities).codes());
  }
}

TEST_CASE("Average linkage obeys any answers that agree with one another") {
  constexpr Index rows = 30;
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    detail::Random random(seed);
    std::vector<Pair> answers;
    std::vector<detail::LikelyPair> likely;
    for (int n = 0; n < 60; ++n) {
      const std::vector<Index> two = random.sample(rows, 2);
      if (n < 20) answers.push_back({two[0], two[1], two[0] % 4 == two[1] % 4});
      likely.push_back({1, two[0], two[1]});
    }
    detail::AverageLinkage linkage(
        rows, [](Index /*a*/, Index /*b*/) { return 1.0; }, detail::KnownPairs(Pairs(answers)));
    linkage.merge_from(likely, 0.5, 1);
    for (const Pair& pair : answers)
      CHECK((linkage.groups()[pair.first] == linkage.groups()[pair.second]) == pair.similar);
    CHECK(Labels(linkage.groups()).class_count() < rows / 2);
  }
}

TEST_CASE("The measures of matching have the values of worked examples") {
  // Bagga and Baldwin's first: entities of 5, 2 and 5 rows, of which the last two are merged.
  const Labels entities{0, 0, 0, 0, 0, 1, 1, 2, 2, 2, 2, 2};
  const Labels groups{0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1};
  CHECK(b_cubed_scores(groups, entities).precision == Approx(16.0 / 21));
  CHECK(b_cubed_scores(groups, entities).recall == 1);
  CHECK(pairwise_scores(groups, entities).precision == Approx(21.0 / 31));
  CHECK(pairwise_scores(groups, entities).f1() == Approx(42.0 / 52));

  const Matches links{{0, 0}, {0, 1}, {1, 1}, {2, 2}};
  CHECK(pairwise_scores(links, Matches{{0, 0}, {1, 2}}).precision == Approx(1.0 / 3));
  CHECK(pairwise_scores(links, Matches{{0, 0}, {1, 2}, {1, 1, 0}}).precision == Approx(0.5));
  CHECK(pairwise_scores(links, Matches{{0, 0}, {1, 2}}).recall == Approx(0.5));
}

TEST_CASE("A matcher learns which column matters, with the same bits on any threads") {
  const People people(60, 150, 3);
  const Matcher matcher = Matcher::fit(people.table, people.entities, {}, {.threads = 1}).matcher;
  CHECK(matcher.parts().weights.of_fields[0] > 2 * matcher.parts().weights.of_fields[2]);
  CHECK(matcher == Matcher::fit(people.table, people.entities, {}, {.threads = 2}).matcher);
  CHECK(matcher == Matcher::from_bundle(matcher.to_bundle()));
  for (const Bundle whole = matcher.to_bundle(); const auto& [name, array] : whole.arrays()) {
    Bundle damaged = whole;
    damaged.set(name, {{1}, std::vector<double>{1}});
    CHECK_THROWS_AS(Matcher::from_bundle(damaged), DataError);
  }
  CHECK_ERROR(DataError, Matcher::fit(people.rows(0, 3), Labels{1, 2, 3}), "no two rows");
  CHECK_ERROR(DataError, Matcher::fit(people.table, people.table, Matches{{0, 150}}), "document");
}

}  // namespace mensura::test
