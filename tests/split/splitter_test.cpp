#include <set>

#include <mensura/evaluate/classification.hpp>
#include <mensura/metric/euclidean.hpp>
#include <mensura/split/splitter.hpp>

#include "support/helpers.hpp"

namespace mensura::test {
namespace {

/// Each subject has a place and a class of its own, and `visits` rows near that place in a row.
Sample<float> visits_of(Index subjects, Index visits, std::uint64_t seed) {
  detail::Random random(seed);
  const Matrix<float> places = random.normal_matrix<float>(subjects, 6);
  Sample<float> sample{0.2F * random.normal_matrix<float>(subjects * visits, 6), {}};
  for (Index subject = 0; subject < subjects; ++subject) {
    sample.x.middleRows(subject * visits, visits).rowwise() += places.row(subject);
    for (Index label = random.below(2), visit = 0; visit < visits; ++visit)
      sample.y.push_back(label);
  }
  return sample;
}

Sample<float> in_order(const Sample<float>& sample, const std::vector<Index>& order) {
  return {detail::Rows(sample.x).gather(order), sample.y.select(order)};
}

detail::Relations relations_of(const Sample<float>& sample) {
  return detail::find_relations(detail::Rows(sample.x), sample.y, 1);
}

/// Over all splits: the test rows whose `key` a training row has too.
Index leaks(const std::vector<Split>& splits, const std::function<Index(Index)>& key) {
  Index count = 0;
  for (const Split& split : splits) {
    std::set<Index> known;
    for (const Index row : split.train) known.insert(key(row));
    count += std::ranges::count_if(split.test, [&](Index row) { return known.contains(key(row)); });
  }
  return count;
}

}  // namespace

TEST_CASE("Unrelated rows are each tested once, in folds that share out every class") {
  const std::uint64_t seed = GENERATE(range(0, 20));
  const Sample<float> sample =
      blobs<float>(100 + 45 * static_cast<Index>(seed), 2 + seed % 9, 3, 2, 2, seed);
  CHECK(relations_of(sample).description() == "hold-outs take rows at random");
  std::vector<Index> tested;
  for (const Split& split : Splitter{}.split(sample.x, sample.y, {.seed = seed})) {
    CHECK(std::ssize(split.train) + std::ssize(split.test) == sample.x.rows());
    for (const std::vector<Index>& members : sample.y.select(split.test).rows_by_class())
      CHECK(std::ssize(members) == Approx(sample.x.rows() / 15.0).margin(1.4));
    tested.insert(tested.end(), split.test.begin(), split.test.end());
  }
  std::ranges::sort(tested);
  CHECK(tested == detail::first_indices(sample.x.rows()));
}

TEST_CASE("Runs of related rows are cut between two of them, however long they are") {
  const auto [subjects, visits] =
      GENERATE(table<Index, Index>({{300, 2}, {100, 8}, {20, 60}, {40, 700}}));
  const Sample<float> sample = visits_of(subjects, visits, 1);
  const auto subject_of = [length = visits](Index row) { return row / length; };
  CHECK(leaks(Splitter{}.split(sample.x, sample.y), subject_of) == 0);

  std::vector<Index> by_class = detail::first_indices(sample.x.rows());
  std::ranges::sort(by_class, {}, [&](Index row) { return std::pair(sample.y[row], row); });
  const Sample<float> sorted = in_order(sample, by_class);
  const std::vector<Split> splits = Splitter{}.split(sorted.x, sorted.y);
  CHECK(leaks(splits, subject_of) <= sample.x.rows() / (subjects > 20 ? 100 : 4));
  for (const Split& split : splits) CHECK(sorted.y.select(split.test).class_count() == 2);
}

TEST_CASE("A table that is merely sorted has no runs") {
  const std::uint64_t seed = GENERATE(range(0, 8));
  Sample<float> sample = blobs<float>(300 << seed % 6, 4, 3, 2, 2, seed);
  sample.x.col(1) += 2 * sample.x.col(0);
  std::vector<Index> order = detail::first_indices(sample.x.rows());
  std::ranges::sort(order, std::greater(), [&](Index row) { return sample.x(row, 0); });
  CHECK(relations_of(in_order(sample, order)).jumps.empty());

  const Targets targets(Vector<float>(in_order(sample, order).x.col(0)));
  const Matrix<float> others = in_order(sample, order).x.rightCols(3);
  CHECK(detail::find_relations(detail::Rows(others), targets, 1).jumps.empty());

  // By every column in turn, as a full grid is.
  sample.x = sample.x.array().round();
  std::ranges::sort(order, {}, [&](Index row) {
    return std::tuple(sample.x(row, 2), -sample.x(row, 0), sample.x(row, 3), sample.x(row, 1));
  });
  CHECK(relations_of(in_order(sample, order)).jumps.empty());
}

TEST_CASE("Copies stay together whatever their labels, at any number of rows") {
  const Index distinct = GENERATE(30, 3000);
  const Matrix<float> x = random_matrix<float>(distinct, 3).replicate(10, 1);
  Labels labels;
  for (detail::Random random(1); labels.size() < x.rows();) labels.push_back(random.below(2));
  CHECK(leaks(Splitter{}.split(x, labels), [&](Index row) { return row % distinct; }) == 0);
}

TEST_CASE("Rows that are equal by chance are no copies") {
  const auto [columns, levels] = GENERATE(table<Index, Index>({{1, 200}, {3, 2}, {3, 4}, {2, 20}}));
  detail::Random random(1);
  Sample<float> codes{Matrix<float>(2000, columns), {}};
  Matrix<float> indicators = Matrix<float>::Zero(2000, columns * levels);
  for (Index i = 0; i < 2000; ++i) {
    codes.y.push_back(random.below(2));
    for (Index j = 0; j < columns; ++j) {
      const Index level = random.below(levels);
      codes.x(i, j) = static_cast<float>(level);
      indicators(i, j * levels + level) = 1;
    }
  }
  CHECK(relations_of(codes).copies.empty());
  CHECK(relations_of({indicators, codes.y}).copies.empty());
}

TEST_CASE("Groups stay on one side, and times are tested on earlier ones") {
  const Sample<float> sample = blobs<float>(600, 3, 2, 2, 2);
  Splitter grouped;
  Splitter timed;
  for (Index row = 0; row < 600; ++row) {
    grouped.groups.push_back(row % 37);
    timed.times.push_back(static_cast<double>(row * 7 % 100));
  }
  const auto group_of = [](Index row) { return row % 37; };
  CHECK(leaks(grouped.split(sample.x, sample.y), group_of) == 0);

  const std::vector<Split> splits = timed.split(sample.x, sample.y);
  REQUIRE(splits.size() == 5);
  CHECK(splits[0].test.size() == 120);
  CHECK(splits[0].train.size() == 480);
  const auto time_of = [&](Index row) { return timed.times[row]; };
  for (const Split& split : splits)
    CHECK(time_of(std::ranges::max(split.train, {}, time_of)) <
          time_of(std::ranges::min(split.test, {}, time_of)));

  timed.groups = grouped.groups;
  CHECK(leaks(timed.split(sample.x, sample.y), group_of) == 0);
  CHECK_ERROR(DataError, Splitter{.groups = detail::one_class(600)}.split(sample.x, sample.y),
              "one group");
  CHECK_ERROR(DataError, (Splitter{.times = {1, 2}}.split(sample.x, sample.y)), "times");
}

TEST_CASE("A leave-one-out temperature leaves out the row's relatives") {
  const Sample<float> known = visits_of(150, 8, 1);
  const Sample<float> others = visits_of(150, 8, 2);
  const KnnClassifier classifier(Euclidean<float>(6), known.x, known.y, Vote::soft());
  // The classes are drawn by lot, so the best that can be done is ln 2.
  CHECK(log_loss(classifier.probabilities(others.x), others.y) < 0.75);
}

}  // namespace mensura::test
