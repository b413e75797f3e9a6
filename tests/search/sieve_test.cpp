#include <mensura/metric/euclidean.hpp>

#include "support/helpers.hpp"

namespace mensura::test {
namespace {

namespace simd = detail::simd;

/// Rows of codes within the kernel's limits, some of them right at those.
Matrix<int> limit_codes(Index rows, Index words, detail::Random& random) {
  Matrix<int> codes = Matrix<int>::Zero(rows, words * simd::codes_per_word);
  for (Index i = 0; i < rows; ++i) {
    const int sign = i % 2 == 0 ? 1 : -1;
    for (Index j = 0; j < codes.cols(); ++j) {
      const int peak = j / simd::codes_per_word % simd::words_per_run < 2 ? simd::code_limit : 0;
      const std::array kinds{sign * peak, sign * 31, static_cast<int>(random.below(63)) - 31};
      codes(i, j) = kinds[i / 2 % 3];
    }
  }
  return codes;
}

std::vector<std::uint8_t> in_panels(const Matrix<int>& codes) {
  constexpr Index panel = detail::panel_width<float>;
  std::vector<std::uint8_t> bytes;
  for (Index first = 0; first < codes.rows(); first += panel) {
    for (Index word = 0; word < codes.cols(); word += simd::codes_per_word) {
      for (Index n = 0; n < panel * simd::codes_per_word; ++n)
        bytes.push_back(codes(first + n / 4, word + n % 4) + simd::code_limit);
    }
  }
  return bytes;
}

std::vector<std::int8_t> in_runs(std::span<const int> codes) {
  std::vector<std::int8_t> bytes;
  for (Index first = 0; first < std::ssize(codes); first += 64) {
    const auto run = codes.subspan(first, std::min<Index>(64, std::ssize(codes) - first));
    std::array<std::uint16_t, 2> starts{};
    for (std::size_t j = 0; j < run.size(); ++j) starts[j % 4 / 2] -= simd::code_limit * run[j];
    for (const std::int8_t byte : std::bit_cast<std::array<std::int8_t, 4>>(starts))
      bytes.push_back(byte);
    bytes.insert(bytes.end(), run.begin(), run.end());
  }
  return bytes;
}

/// Every distance measured, as the index measures those that pass its sieve.
template <Real S>
Neighbours<S> by_brute_force(const Matrix<S>& rows, const Matrix<S>& queries, Index k) {
  Neighbours<S> found{Matrix<Index>(queries.rows(), k), Matrix<S>(queries.rows(), k)};
  for (Index i = 0; i < queries.rows(); ++i) {
    std::vector<Neighbour<S>> all;
    for (Index j = 0; j < rows.rows(); ++j)
      all.push_back(
          {detail::row_distance(detail::row_span(queries, i), detail::row_span(rows, j)), j});
    std::partial_sort(all.begin(), all.begin() + k, all.end());
    detail::set_neighbours(found, i, all);
  }
  return found;
}

constexpr int awkward_kinds = 14;

/// Changes a normal number in the way that `kind` stands for.
template <Real S>
void make_cell_awkward(Matrix<S>& x, Index i, Index j, int kind, detail::Random& random) {
  S& value = x(i, j);
  const S earlier = x(i % 7, j);
  switch (kind) {
    case 0: value = std::round(value); break;                            // Ties.
    case 1: value = value > 0 ? 1 : -1; break;                           // The longest codes.
    case 2: value = j / 2 == i % 5 ? S(i % 3 - 1) : value / 500; break;  // The largest codes.
    case 3: value += S(1e6); break;
    case 4: value += i % 3 == 0 ? S(1e5) : 0; break;
    case 5: value = i < 7 ? value : earlier + value * S(1e-6); break;  // Near-copies.
    case 6: value = random.below(50) > 0 ? earlier : std::nextafter(earlier, S(9)); break;
    case 7: value *= random.below(2000) == 0 ? S(1e9) : 1; break;  // Outlying cells,
    case 8: value *= j == 0 ? S(1e4) : 1; break;                   // a column,
    case 9: value *= i % 50 == 0 ? S(1e30) : 1; break;             // and rows.
    case 10: value *= std::pow(S(10), S(i % 61 - 30)); break;
    case 11: value *= std::numeric_limits<S>::min(); break;
    case 12: value = random.below(20) == 0 ? value : 0; break;
    default: break;
  }
}

template <Real S>
void make_awkward(Matrix<S>& x, int kind, detail::Random& random) {
  for (Index n = 0; n < x.size(); ++n)
    make_cell_awkward(x, n / x.cols(), n % x.cols(), kind, random);
}

/// The count of the `points` that pass their codes. Those of heads come from all of them.
template <Real S>
Index passing(const Matrix<S>& points, const std::type_identity_t<Matrix<S>>& query, double radius,
              bool with_heads = false) {
  const detail::SieveFrames<S> frames(points.topRows(detail::frame_sample_size),
                                      points.topRows(with_heads ? points.rows() : 0), 1);
  const detail::NearestList<S> list(10, static_cast<S>(radius), -1);
  const std::array lists{&list};
  Index passed = 0;
  const detail::SievedPoints page(frames, points, true);
  const std::array pages{&page};
  const std::array row{Index{0}};
  const auto count = [&](Index, Index) { ++passed; };
  for (Index cluster = 0; cluster < frames.clusters(); ++cluster) {
    if (with_heads) {
      detail::HeadSieve<S>(frames, cluster, query, row, lists, pages)
          .sift(10, [](Index, Index) {}, count);
    } else {
      detail::Sieve<S> sieve(frames[cluster], query, row, lists);
      page.sift(cluster, sieve, count);
    }
  }
  return passed;
}

/// Normal rows, whose variance falls quickly from one turned axis to the next.
template <Real S>
Matrix<S> with_leading_axes(Index rows, Index width) {
  Matrix<S> x = random_matrix<S>(rows, width, 3);
  for (Index j = 0; j < width; ++j) x.col(j) /= static_cast<S>(1 + j / 3.0);
  return x * random_matrix<S>(width, width, 4);
}

}  // namespace

TEST_CASE("Long lists of neighbours are exact, in whatever order the rows are") {
  Matrix<float> x = random_matrix<float>(5000, 3);
  // Not at all; so that a query's neighbours share a page; and with many ties.
  const int order = GENERATE(0, 1, 2);
  if (order > 0) x.col(0) = Vector<float>::LinSpaced(x.rows(), -100, 100);
  if (order == 2) x = (x / 3).array().round();
  const Matrix<float> queries = x(Eigen::seqN(0, 40, 125), Eigen::indexing::all);
  const NeighbourIndex index(Euclidean<float>(3), x);
  for (const Index k : {32, 256})
    CHECK(index.search(queries, k).ids == by_brute_force(x, queries, k).ids);
}

TEST_CASE("The sieve's kernel gives exact products of codes, also at their limits", "[simd]") {
  ON_EACH_INSTRUCTION_SET();
  const simd::SieveKernels kernels =
      GENERATE(true, false) ? simd::sieve_kernels() : simd::table_in_use<simd::SieveKernels>();
  detail::Random random(1);
  for (const Index words : {1, 2, 15, 16, 17, 96}) {
    const Matrix<int> points = limit_codes(2 * simd::points_per_tile, words, random);
    const Matrix<int> queries = limit_codes(detail::tile_rows + 1, words, random);
    const std::vector<std::uint8_t> stored = in_panels(points);
    const std::vector<float> steps(points.rows(), 0.5);
    const std::vector<float> offsets(points.rows(), 3);
    const std::vector<float> errors(points.rows(), 100);
    std::vector<std::vector<std::int8_t>> runs;
    std::vector<simd::CodedQuery> coded;
    std::vector<std::tuple<Index, Index, float>> expected;
    for (Index i = 0; i < queries.rows(); ++i) {
      const float limit = i % 4 == 0 ? 0 : 1e9;
      coded.push_back({runs.emplace_back(in_runs(detail::row_span(queries, i))).data(), -2, -4,
                       limit, -simd::code_limit * queries.row(i).sum()});
      for (Index j = 0; j < points.rows(); ++j) {
        const auto value = static_cast<float>(3 - queries.row(i).dot(points.row(j)));
        if (value - 400 <= limit) expected.emplace_back(i, j, value);
      }
    }
    std::vector<simd::Survivor> survivors(queries.rows() * points.rows());
    const simd::CodedPoints block{stored.data(), steps.data(), offsets.data(), errors.data(),
                                  points.rows(), words,        stored.data()};
    survivors.resize(kernels.sift(block, coded.data(), queries.rows(), survivors.data()));
    std::vector<std::tuple<Index, Index, float>> found;
    for (const auto [query, point, value] : survivors) found.emplace_back(query, point, value);
    std::ranges::sort(found);
    CHECK(found == expected);

    // Queries 4 and 5 as the terms of one, which has the first one's limit of 0.
    coded[5].product_factor = -4;
    const Matrix<int> sum = queries.row(4) + (kernels.terms_in_sum == 2 ? 2 : 0) * queries.row(5);
    expected.clear();
    for (Index j = 0; j < points.rows(); ++j) {
      const auto value = static_cast<float>(3 - sum.row(0).dot(points.row(j)));
      if (value <= 400) expected.emplace_back(0, j, value);
    }
    survivors.resize(points.rows());
    survivors.resize(kernels.sift_sum(block, &coded[4], survivors.data()));
    found.clear();
    for (const auto [query, point, value] : survivors) found.emplace_back(query, point, value);
    CHECK(found == expected);
  }
}

TEMPLATE_TEST_CASE("The sieve loses no neighbour and no tie among awkward rows", "[simd]", float,
                   double) {
  ON_EACH_INSTRUCTION_SET();
  using S = TestType;
  detail::Random random(2);
  for (int kind = 0; kind < awkward_kinds; ++kind) {
    for (const Index width : {1, 30, 131, 384}) {
      CAPTURE(kind, width);
      Matrix<S> all = random.normal_matrix<S>(kind == 11 ? 80 : 560, width);  // Those are slow.
      make_awkward(all, kind, random);
      const Matrix<S> rows = all.topRows(all.rows() - 10);
      const Matrix<S> queries = all.bottomRows(13);
      const NeighbourIndex index(Euclidean<S>(width), rows);
      const Neighbours<S> expected = by_brute_force(rows, queries, 10);
      const Neighbours<S> found = index.search(queries, 10);
      REQUIRE(same_bits(found.ids, expected.ids));
      REQUIRE(same_bits(found.distances, expected.distances));
      const auto within = index.search_within(queries.row(4), {.radius = expected.distances(4, 9)});
      REQUIRE(within[0].size() >= 10);
      REQUIRE(within[0][9].id == expected.ids(4, 9));
    }
  }
}

TEMPLATE_TEST_CASE("No head is further from another than its point is, beyond its error", "[simd]",
                   float, double) {
  using S = TestType;
  detail::Random random(5);
  const Matrix<S> usual = with_leading_axes<S>(300, 48);
  const detail::SieveFrames<S> frames(usual.topRows(100), usual, 1);
  REQUIRE(frames.head_width() > 0);
  const std::vector<Index> rows = detail::first_indices(60);
  for (int kind = 0; kind < awkward_kinds; ++kind) {
    Matrix<S> points = usual.topRows(60);
    make_awkward(points, kind, random);
    const typename detail::SieveFrames<S>::Heads heads(frames, 0, points, rows);
    const Index width = frames.head_width();
    Matrix<double> decoded(60, width);
    std::vector<double> errors;
    detail::quantise_each(frames[0], points, rows, &heads, width,
                          [&](Index i, const auto& quantised, const std::int8_t* codes) {
                            for (Index j = 0; j < width; ++j)
                              decoded(i, j) = quantised ? double{quantised->step} * codes[j] : 0;
                            errors.push_back(quantised ? quantised->error : 1e300);
                          });
    Index broken = 0;
    for (Index a = 0; a < 60; ++a) {
      for (Index b = 0; b < a; ++b) {
        const double distance =
            frames[0].scale() *
            (points.row(a).template cast<double>() - points.row(b).template cast<double>()).norm();
        broken +=
            (decoded.row(a) - decoded.row(b)).norm() > distance + errors[a] + errors[b] ? 1 : 0;
      }
    }
    CAPTURE(kind);
    CHECK(broken == 0);
  }
}

TEST_CASE("Two terms of codes have the length and the error that they claim") {
  detail::Random random(6);
  for (int kind = 0; kind < awkward_kinds; ++kind) {
    Matrix<float> points = random.normal_matrix<float>(60, 70);
    make_awkward(points, kind, random);
    detail::Quantiser<float> quantiser(points.cols());
    const auto decoded = [&](float step) -> RowVector<double> {
      return step * Eigen::RowVectorX<std::int8_t>::Map(quantiser.codes(), 70).cast<double>();
    };
    for (Index i = 0; i < points.rows(); ++i) {
      CAPTURE(kind, i);
      std::ranges::copy(detail::row_span(points, i), quantiser.input().begin());
      const std::optional<detail::Quantised> first = quantiser.quantise();
      if (!first) continue;
      RowVector<double> sum = decoded(first->step);
      const detail::Quantised both = quantiser.refine(*first);
      sum += decoded(both.step);
      REQUIRE(both.squared_length == Approx(sum.squaredNorm()).epsilon(1e-12));
      REQUIRE((sum - points.row(i).cast<double>()).norm() <= both.error);
      REQUIRE(both.error <= 1e-3 * sum.norm() + 1e-9);
    }
  }
}

TEMPLATE_TEST_CASE("Heads let every point through that is just within reach", "[simd]", float,
                   double) {
  ON_EACH_INSTRUCTION_SET();
  using S = TestType;
  detail::Random random(7);
  const Matrix<S> usual = with_leading_axes<S>(300, 48);
  const detail::SieveFrames<S> frames(usual.topRows(100), usual, 1);
  const std::vector<Index> row{0};
  for (int kind = 0; kind < awkward_kinds; ++kind) {
    Matrix<S> points = usual.topRows(60);
    make_awkward(points, kind, random);
    const detail::SievedPoints page(frames, points, true);
    const std::optional<detail::CodeBlock>& heads = page[0].heads;
    if (!heads) throw std::logic_error("no heads");
    Index lost = 0;
    for (Index place = 0; const Index point : page[0].points) {
      // So near, the errors of the codes are as large as the distance.
      const Matrix<S> query = points.row(point) + S(0.02) * (usual.row(70) - usual.row(point));
      const detail::NearestList<S> list(
          1, detail::row_distance<S>(detail::row_span(query, 0), detail::row_span(points, point)),
          -1);
      const std::array lists{&list};
      bool has_passed = false;
      detail::Sieve<S>(frames, 0, query, row, lists)
          .list(*heads, nullptr,
                [&](Index each, detail::CodeBound) { has_passed = has_passed || each == place; });
      lost += has_passed ? 0 : 1;
      ++place;
    }
    CAPTURE(kind);
    CHECK(lost == 0);
  }
}

TEST_CASE("Heads rule out most points, and rows without leading axes get none") {
  const Matrix<float> points = with_leading_axes<float>(500, 96);
  CHECK(passing(points, points.row(499), 0.2 * (points.row(0) - points.row(1)).norm(), true) <= 3);
  // A sample overstates the leading axes of wide rows.
  for (const Index width : {64, 384}) {
    const Matrix<float> even = random_matrix<float>(2000, width);
    CHECK(detail::SieveFrames<float>(even.topRows(100), even, 1).head_width() == 0);
  }
}

TEST_CASE("One query by heads finds what brute force does, in far clusters and with ties",
          "[slow]") {
  Matrix<float> rows = (4 * with_leading_axes<float>(33'000, 128)).array().round();
  for (Index i = 0; i < rows.rows(); ++i) {
    if (i % 5 == 0) rows.row(i) = rows.row(i / 50);
    if (i > 20'000) rows(i, 0) += 1e5F;
  }
  NeighbourIndex index(Euclidean<float>(128), rows);
  const auto& frames = *detail::IndexParts::store(index).frames;
  REQUIRE((frames.clusters() == 2 && frames.head_width() > 0));
  // The last shift leaves the leading axes, so that whole codes must take over.
  for (const Index row : {0, 7, 20'005, 32'999}) {
    for (const float shift : {0.F, 9.F, 500.F}) {
      const Matrix<float> query = rows.row(row) + shift * random_matrix<float>(1, 128, row);
      for (const Index k : {1, 15, 700}) {
        const Neighbours<float> expected = by_brute_force(rows, query, k);
        const Neighbours<float> found = index.search(query, k, {.threads = k == 15 ? 2 : 1});
        CHECK(
            (same_bits(found.ids, expected.ids) && same_bits(found.distances, expected.distances)));
      }
      // Two queries pass over whole codes, and one over heads.
      const Matrix<float> twice = query.replicate(2, 1);
      const auto is_kept = [](Index id) { return id % 97 == 3; };
      const double radius = by_brute_force(rows, query, 40).distances(0, 39);
      for (const SearchLimits& limits :
           {SearchLimits{.k = 5, .filter = is_kept}, {.radius = radius}})
        CHECK(index.search_within(query, limits)[0] == index.search_within(twice, limits)[0]);
    }
  }
}

TEST_CASE("Threads that share one query's pages find what one thread does", "[threads]") {
  const Matrix<float> rows = random_matrix<float>(24'000, 160).array().round();
  const Matrix<float> query = rows.row(20'000);
  const NeighbourIndex index(Euclidean<float>(160), rows);
  const SearchLimits limits{.k = 50};
  const detail::Search<float> search{query, {}, limits, {}, {}};
  CHECK(detail::plan_scan(detail::IndexParts::store(index), search, detail::Workers({.threads = 3}))
            .page_groups == 3);
  CHECK(
      same_bits(index.search(query, 50, {.threads = 3}).ids, by_brute_force(rows, query, 50).ids));
}

TEST_CASE(
    "Neither an outlier, an offset, far clusters nor copies let many points through the sieve") {
  Matrix<float> points = random_matrix<float>(500, 16);
  SECTION("an outlier") { points(7, 3) = 1e8; }
  SECTION("an offset") { points.array() += 1e4F; }
  SECTION("far clusters") {
    for (Index i = 0; i < points.rows(); ++i) points(i, i % 3) += 1e4F;
  }
  SECTION("copies") { points.topRows(200).rowwise() = points.row(499); }
  // An outlier's own codes say little, so it may pass too.
  CHECK(passing(points, points.row(499).array() + 0.01F, 1) <= 2);
}

}  // namespace mensura::test
