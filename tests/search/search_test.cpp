#include <mensura/metric/euclidean.hpp>

#include "support/helpers.hpp"
#include "support/user_types.hpp"

namespace mensura::test {
namespace {

/// Checks `search` and `search_self` against sorting every distance.
template <Proximity M, class S = typename M::Scalar>
void check_against_sorting(const M& model, const Matrix<S>& rows, const Matrix<S>& queries,
                           Index k) {
  const NeighbourIndex index(model, rows);
  const auto sorted = [&](const Matrix<S>& from, bool skip_self) {
    Neighbours<S> expected{Matrix<Index>(from.rows(), k), Matrix<S>(from.rows(), k)};
    for (Index i = 0; i < from.rows(); ++i) {
      std::vector<std::pair<S, Index>> all;
      for (Index j = 0; j < rows.rows(); ++j) {
        if (skip_self && i == j) continue;
        if constexpr (Metric<M>) {
          all.emplace_back(model.distance(detail::row_span(from, i), detail::row_span(rows, j)), j);
        } else {
          all.emplace_back(-model.similarity(detail::row_span(from, i), detail::row_span(rows, j)),
                           j);
        }
      }
      std::ranges::partial_sort(all, all.begin() + k);
      for (Index n = 0; n < k; ++n) std::tie(expected.distances(i, n), expected.ids(i, n)) = all[n];
    }
    return expected;
  };
  const Neighbours<S> expected = sorted(queries, false);
  for (const int threads : {1, 3}) {
    const Neighbours<S> found = index.search(queries, k, {.threads = threads});
    CHECK(same_bits(found.ids, expected.ids));
    CHECK(relative_error(found.distances, expected.distances) < tolerance<S>(1e-6, 1e-14));
  }
  CHECK(index.search(queries.row(3), k).ids == expected.ids.row(3));
  CHECK(same_bits(index.search_self(k).ids, sorted(rows, true).ids));
}

}  // namespace

TEMPLATE_TEST_CASE("Search is exact wherever the rows lie", "[simd]", float, double) {
  ON_EACH_INSTRUCTION_SET();
  using S = TestType;
  Matrix<S> rows = random_matrix<S>(650, 7, 1);
  SECTION("plain") {}
  SECTION("on a grid, with ties and duplicates") { rows = rows.array().round(); }
  SECTION("far from the origin") { rows.array() += S(1e4); }
  SECTION("in two distant clusters") { rows.topRows(300).array() += S(1e4); }
  SECTION("tiny") { rows *= S(1e-25); }
  SECTION("huge") { rows *= S(1e25); }
  SECTION("with a huge outlier among the queries") { rows.row(649) *= S(1e25); }
  SECTION("with outliers among the rows") {
    rows(5, 2) = S(1e8);
    rows(300, 0) = S(-1e30);
  }
  SECTION("mostly identical") {
    for (Index i = 0; i < rows.rows(); ++i) rows.row(i) = rows.row(i % 5 == 2 ? i : 0);
  }
  check_against_sorting<Euclidean<S>, S>(Euclidean<S>(7), rows.topRows(530), rows.bottomRows(130),
                                         6);
}

TEST_CASE("Search takes a user's own metric, embedding or similarity") {
  const Matrix<float> rows = random_matrix<float>(600, 3, 1);
  const Matrix<float> queries = random_matrix<float>(10, 3, 2);
  check_against_sorting(Manhattan{3}, rows, queries, 4);
  check_against_sorting(DotProduct{3}, rows, queries, 4);
  check_against_sorting(FirstColumn{3}, rows, queries, 4);
}

TEST_CASE("Search copes with few rows, and refuses bad queries") {
  const Matrix<float> rows{{0}, {1}, {1}};
  const NeighbourIndex index(Euclidean<float>(1), rows);
  CHECK(index.search(Matrix<float>{{1.0F}}, 10).ids == Matrix<Index>{{1, 2, 0}});
  CHECK(index.search_self(10).ids == Matrix<Index>{{1, 2}, {2, 0}, {1, 0}});
  CHECK(NeighbourIndex(Euclidean<float>(1), rows.topRows(0)).search(rows, 2).ids.cols() == 0);
  CHECK_ERROR(OptionError, index.search(rows, 0), "k is 0");
  CHECK_ERROR(DataError, index.search(Matrix<float>::Ones(1, 2), 1), "queries", "2 columns");
  CHECK_ERROR(DataError, index.search(rows / 0.0F, 1), "queries: row 0, column 0");
}

TEST_CASE("The classifier takes the majority, and at a tie the nearest tied class") {
  const Matrix<double> rows{{1}, {2}, {3}, {4}, {5}};
  const Labels labels{"a", "b", "c", "c", "b"};
  const Matrix<double> queries{{0}, {3.4}};
  const auto predict = [&](Index k) {
    return KnnClassifier(Euclidean<double>(1), rows, labels, k).predict(queries);
  };
  CHECK(predict(1) == Labels{"a", "c"});
  CHECK(predict(4) == Labels{"c", "c"});
  CHECK(predict(5) == Labels{"b", "c"});
  CHECK_ERROR(DataError, KnnClassifier(Euclidean<double>(1), rows, Labels{1, 2}),
              "2 entries for 5 rows");
}

}  // namespace mensura::test
