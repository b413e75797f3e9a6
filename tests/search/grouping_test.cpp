#include <mensura/evaluate/clustering.hpp>
#include <mensura/metric/euclidean.hpp>
#include <mensura/metric/mahalanobis.hpp>
#include <mensura/search/clustering.hpp>
#include <mensura/search/duplicates.hpp>

#include "support/helpers.hpp"
#include "support/user_types.hpp"

namespace mensura::test {

TEST_CASE("NMI, AMI and the adjusted Rand index equal scikit-learn's") {
  const auto check = [](const Labels& a, const Labels& b, double nmi, double ami, double rand) {
    for (const auto& [first, second] : {std::pair(a, b), std::pair(b, a)}) {
      CHECK(std::abs(normalized_mutual_information(first, second) - nmi) < 1e-10);
      CHECK(std::abs(adjusted_mutual_information(first, second) - ami) < 1e-10);
      CHECK(std::abs(adjusted_rand_index(first, second) - rand) < 1e-10);
    }
  };
  check({0, 0, 0, 1, 1, 1}, {0, 0, 1, 1, 2, 2}, 0.5158037429794, 0.2987924581709, 0.2424242424242);
  check({0, 0, 1, 1}, {0, 1, 0, 1}, 0, -0.5, -0.5);
  check({0, 0, 0, 0}, {0, 1, 2, 3}, 0, 0, 0);
  check({0, 1, 2, 3}, {0, 0, 1, 1}, 2.0 / 3, 0, 0);
  check({0, 0, 1}, {"b", "b", "a"}, 1, 1, 1);
  check({5, 5}, {1, 1}, 1, 1, 1);
  Labels a;
  Labels b;
  for (Index i = 0; i < 5000; ++i) {
    a.push_back(i * i % 7);
    b.push_back((i * i % 7 + i / 1000) / 2);
  }
  check(a, b, 0.2755916057987, 0.2749671346083, 0.128485714089);
  CHECK_ERROR(DataError, adjusted_rand_index(a, {1, 2}), "2 entries for 5000");
  CHECK_ERROR(DataError, adjusted_mutual_information(Labels(), Labels()), "none");
}

TEST_CASE("k-means ends with each row at its nearest centre, and each centre at its rows' mean") {
  const Matrix<double> x = blobs<double>(900, 5, 7, 3, 2, GENERATE(1, 2, 3)).x.array() + 1e6;
  const auto metric = Mahalanobis<double>::from_factor(random_matrix<double>(3, 5));
  const Matrix<double> points = metric.embed(x);
  const Clustering<double> found = KMeans{.clusters = 6}.cluster(metric, x, {.threads = 1});
  REQUIRE(found.has_converged);
  CHECK(found.inertia == Approx(found.distances.squaredNorm()));
  CHECK(KMeans{.clusters = 6}.cluster(metric, x, {.threads = 3}).labels == found.labels);
  CHECK(KMeans{.clusters = 6, .restarts = 1}.cluster(metric, x).inertia >= found.inertia);
  const std::vector<std::vector<Index>> members = found.labels.rows_by_class();
  for (Index c = 0; c < 6; ++c) {
    CHECK((select_rows(points, members[c]).colwise().mean() - found.centres.row(c)).norm() < 1e-6);
    for (const Index row : members[c])
      REQUIRE((found.centres.rowwise() - points.row(row)).rowwise().norm().minCoeff() ==
              Approx(found.distances[row]));
  }
}

TEST_CASE("k-means finds classes that are apart, at any size, and copes with copies") {
  const auto [x, y] = blobs<float>(600, 4, 12, 4, 100);
  const Euclidean<float> metric(4);
  for (const float size : {1e-25F, 1.0F, 1e25F})
    CHECK(adjusted_rand_index(KMeans{.clusters = 12}.cluster(metric, x * size).labels, y) == 1);
  const Clustering<float> few = KMeans{}.cluster(metric, x.topRows(3).replicate(20, 1));
  CHECK(few.centres.rows() == 3);
  CHECK(few.inertia < 1e-6);
  CHECK_ERROR(DataError, KMeans{}.cluster(metric, x.topRows(5)), "8 clusters", "5");
  CHECK_ERROR(OptionError, KMeans{.clusters = 0}.cluster(metric, x), "clusters");
}

TEST_CASE("The pairs within a distance are those of brute force") {
  const Matrix<float> x = (random_matrix<float>(2600, 4) * 4).array().round();
  const auto check = [&](const auto& metric, double most) {
    std::vector<NearPair<float>> expected;
    for (Index i = 0; i < x.rows(); ++i) {
      for (Index j = i + 1; j < x.rows(); ++j) {
        if (std::abs(x(i, 0) - x(j, 0)) > most) continue;
        const float distance = metric.distance(detail::row_span(x, i), detail::row_span(x, j));
        if (distance <= most) expected.push_back({i, j, distance});
      }
    }
    CHECK(expected.size() > 10);
    CHECK(pairs_within(metric, x, most) == expected);
  };
  check(Euclidean<float>(4), 0);
  check(Euclidean<float>(4), 2);
  check(Manhattan{4}, 2);
  CHECK(pairs_within(Euclidean<float>(4), x.topRows(0), 1).empty());
  CHECK_ERROR(OptionError, pairs_within(Euclidean<float>(4), x, -1), "distance");
}

TEST_CASE("Groups follow chains of pairs") {
  const std::vector<NearPair<float>> pairs{{1, 9}, {2, 4}, {3, 7}, {7, 9}, {1, 3}};
  CHECK(connected_groups(pairs) == std::vector<std::vector<Index>>{{1, 3, 7, 9}, {2, 4}});
  CHECK(connected_groups(std::vector<NearPair<float>>()).empty());
}

}  // namespace mensura::test
