#include <set>

#include <mensura/evaluate/retrieval.hpp>
#include <mensura/search/expansion.hpp>

#include "support/helpers.hpp"

namespace mensura::test {
namespace {

/// The columns of one row of `table`, by ascending value.
std::vector<Index> by_value(const Matrix<double>& table, Index row) {
  std::vector<Index> order = detail::first_indices(table.cols());
  std::ranges::sort(order, {}, [&](Index j) { return std::pair(table(row, j), j); });
  return order;
}

/// The paper's steps, on rows x rows matrices.
Matrix<double> dense_reranking(const Matrix<double>& points, const Reranking& options) {
  const Index n = points.rows();
  Matrix<double> distances = distance_table(Euclidean<double>(points.cols()), points).cwiseAbs2();
  std::vector<std::vector<Index>> order;
  for (Index i = 0; i < n; ++i) {
    distances.row(i) /= distances.row(i).maxCoeff();
    order.push_back(by_value(distances, i));
  }
  const auto reciprocal = [&](Index i, Index k) {
    std::set<Index> found;
    for (const Index j : std::span(order[i]).first(k + 1)) {
      if (std::ranges::find(order[j], i) - order[j].begin() <= k) found.insert(j);
    }
    return found;
  };
  Matrix<double> own = Matrix<double>::Zero(n, n);
  for (Index i = 0; i < n; ++i) {
    const std::set<Index> core = reciprocal(i, options.k1);
    std::set<Index> members = core;
    for (const Index j : core) {
      const std::set<Index> theirs = reciprocal(j, std::lrint(options.k1 / 2.0));
      const Index common = std::ranges::count_if(theirs, [&](Index l) { return core.contains(l); });
      if (3 * common > 2 * std::ssize(theirs)) members.insert(theirs.begin(), theirs.end());
    }
    for (const Index j : members) own(i, j) = std::exp(-distances(i, j));
    own.row(i) /= own.row(i).sum();
  }
  Matrix<double> weights = Matrix<double>::Zero(n, n);
  for (Index i = 0; i < n; ++i) {
    for (const Index j : std::span(order[i]).first(options.k2))
      weights.row(i) += own.row(j) / options.k2;
  }
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < n; ++j) {
      const double jaccard = 1 - weights.row(i).cwiseMin(weights.row(j)).sum() /
                                     weights.row(i).cwiseMax(weights.row(j)).sum();
      distances(i, j) = options.lambda * distances(i, j) + (1 - options.lambda) * jaccard;
    }
  }
  return distances;
}

}  // namespace

TEST_CASE("k-reciprocal re-ranking is the dense version") {
  const Reranking options = GENERATE(Reranking{}, Reranking{5, 1, 0.5}, Reranking{7, 3, 0.1});
  const Matrix<double> x = blobs<double>(130, 4, 8, 4, 2, options.k1).x;
  const Euclidean<double> metric(4);
  const Matrix<double> expected = dense_reranking(x, options);
  const auto [ids, distances] = options.search(metric, x.bottomRows(30), x.topRows(100), 100);
  const Neighbours<double> self = options.search_self(metric, x, 500, {.threads = 3});
  CHECK(self.ids.cols() == 129);
  for (Index i = 0; i < 30; ++i) {
    CHECK(std::ranges::is_sorted(detail::row_span(distances, i)));
    for (Index n = 0; n < 100; ++n) {
      REQUIRE(distances(i, n) == Approx(expected(100 + i, ids(i, n))).margin(1e-12));
      REQUIRE(self.distances(i, n) == Approx(expected(i, self.ids(i, n))).margin(1e-12));
      REQUIRE(self.ids(i, n) != i);
    }
  }
}

TEST_CASE("Evaluation ranks as re-ranked search does, and junk takes no part") {
  const Sample<double> data = blobs<double>(150, 4, 10, 4, 1.5);
  const Euclidean<double> metric(4);
  const Matrix<Index> nearest = Reranking{}.search_self(metric, data.x, 1).ids;
  double hits = 0;
  for (Index i = 0; i < 150; ++i) hits += data.y[nearest(i)] == data.y[i] ? 1 : 0;
  CHECK(evaluate_retrieval(metric, data.x, data.y, {.rerank = Reranking{}}).precision_at_1 ==
        Approx(hits / 150));

  const std::vector<Index> kept = data.y.rows_except({"3"});
  CHECK(evaluate_retrieval(metric, data.x, data.y, {.junk = {"3"}, .rerank = Reranking{}}).map ==
        Approx(evaluate_retrieval(metric, select_rows(data.x, kept), data.y.select(kept),
                                  {.rerank = Reranking{}})
                   .map));
  const Matrix<double> copies = Matrix<double>::Ones(3, 4);
  CHECK(Reranking{}.search_self(metric, copies, 2).distances.allFinite());
  CHECK_ERROR(OptionError, Reranking{.lambda = 2}.search_self(metric, data.x, 1), "lambda");
}

TEST_CASE("Query expansion is the dense version") {
  const Index count = GENERATE(1, 5, 200);
  const Matrix<double> x = random_matrix<double>(130, 6);
  const Matrix<double> unit = x.rowwise().normalized();
  const Matrix<double> cosines = plain_product<double>(unit, unit.topRows(100).transpose());
  const Matrix<double> opposite = -cosines;
  Matrix<double> expected = unit;
  for (Index i = 0; i < 130; ++i) {
    std::vector<Index> others = by_value(opposite, i);
    std::erase(others, i);
    others.resize(std::min(count - 1, std::ssize(others)));
    for (const Index j : others)
      expected.row(i) += std::pow(std::max(cosines(i, j), 0.0), 3) * unit.row(j);
    expected.row(i).normalize();
  }
  const Expanded expanded(Euclidean<double>(6), x.topRows(100), {.count = count});
  CHECK(relative_error(expanded.embed(x), expected) < 1e-12);
  CHECK(expanded.embed(Matrix<double>::Zero(1, 6)).isZero());
}

}  // namespace mensura::test
