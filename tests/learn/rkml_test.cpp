#include <sstream>

#include <mensura/mensura.hpp>

#include "learners/auto.hpp"
#include "metric/plain_kernels.hpp"
#include "support/helpers.hpp"

namespace mensura::test {
namespace {

using Wide = Matrix<double>;

Wide times(const Wide& a, const Wide& b, const Wide& c) {
  return plain_product(plain_product(a, b), c);
}

Wide outer(const Wide& y) { return plain_product<double>(y, y.transpose()); }

/// The pseudo-inverse of the best approximation of this rank.
Wide truncated_inverse(const Wide& m, Index rank) {
  const detail::Eigenpairs top = detail::symmetric_eigen(m).top(rank);
  return plain_product<double>(top.vectors.transpose(), top.scaled_vectors(-1));
}

/// A small case whose rows have mean 0, so that with no scaling the kernel sees them as they are.
struct SmallCase {
  Wide x = random_matrix<double>(20, 4, 1);
  Wide y = random_matrix<double>(20, 3, 2);
  Wide queries = random_matrix<double>(7, 4, 3);
  Rkml paper{.kernel = Kernel::rbf(4), .ridge = 0, .scaling = Scaling::none};

  SmallCase() { x.rowwise() -= RowVector<double>(x.colwise().mean()); }

  [[nodiscard]] Wide kernel(const Wide& a, const Wide& b) const {
    return plain_kernel(paper.kernel, a, b);
  }
  [[nodiscard]] Wide learned() const {
    return outer(paper.fit(x, Targets(y, Targets::Origin::zero)).metric.embed(queries));
  }
  [[nodiscard]] Wide similarities_under(const Wide& a) const {
    return times(kernel(queries, x), a, kernel(x, queries));
  }
};

Tags class_tags(const Labels& labels) {
  Tags tags(labels.class_count() + 2);
  for (const Labels::Code code : labels.codes())
    tags.push_back(std::vector<Tags::Entry>{{code + 2}, {code % 2}});
  return tags;
}

}  // namespace

TEST_CASE("The exact method is K_r^+ S K_r^+, and Nystrom with all rows equals it") {
  SmallCase small;
  const Index rank = GENERATE(6, 20);
  const Wide inverse = truncated_inverse(small.kernel(small.x, small.x), rank);
  const Wide expected = small.similarities_under(times(inverse, outer(small.y), inverse));
  if (rank < 20) small.paper.rank = rank;
  small.paper.method = Rkml::Method::exact;
  CHECK(relative_error(small.learned(), expected) < 1e-7);
  small.paper.method = Rkml::Method::nystrom;
  small.paper.landmark_rows = small.x;
  CHECK(relative_error(small.learned(), expected) < 1e-7);
}

TEST_CASE("At full rank the learned matrix is semi-definite, and no perturbation has less loss") {
  SmallCase small;
  small.paper.method = Rkml::Method::exact;
  const Wide k = small.kernel(small.x, small.x);
  const Wide s = outer(small.y);
  const Wide a =
      outer(small.paper.fit(small.x, targets_from_similarities(s)).metric.weights().transpose());
  CHECK_FALSE(detail::is_indefinite(detail::symmetric_eigen(a).values));
  const auto loss = [&](const Wide& tried) { return (s - times(k, tried, k)).squaredNorm(); };
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const Wide change = random_matrix<double>(20, 20, seed);
    CHECK(loss(a) < loss(a + 1e-5 * (change + change.transpose())));
  }
  CHECK_ERROR(DataError, targets_from_similarities(-s), "indefinite");
}

TEST_CASE("The Nystrom and the literal forms equal their formulas") {
  SmallCase small;
  const Wide landmarks = random_matrix<double>(12, 4, 9);
  const Wide among = small.kernel(landmarks, landmarks);
  const Wide across = small.kernel(small.x, landmarks);
  small.paper.landmark_rows = landmarks;

  small.paper.ridge = 0.3;
  const Wide normal = outer(across.transpose()) + 0.3 * among;
  const Wide weights = times(truncated_inverse(normal, 12), across.transpose(), small.y);
  CHECK(relative_error(small.learned(), outer(plain_product(small.kernel(small.queries, landmarks),
                                                            weights))) < 1e-8);

  small.paper.ridge = 0;
  small.paper.rank = 5;
  small.paper.method = Rkml::Method::literal;
  const Wide inverse =
      truncated_inverse(times(across, truncated_inverse(among, 5), across.transpose()), 5);
  CHECK(relative_error(small.learned(),
                       small.similarities_under(times(inverse, outer(small.y), inverse))) < 1e-8);
  const Report report = small.paper.fit(small.x, Targets(small.y)).report;
  const Vector<double> spectrum = detail::symmetric_eigen(among).values;
  CHECK(report.eigengap == Approx((spectrum[4] - spectrum[5]) / 12));
  CHECK(report.count(Warning::Kind::unstable) == 0);
  small.paper.rank = 12;
  CHECK(small.paper.fit(small.x, Targets(small.y)).report.count(Warning::Kind::unstable) == 1);
}

TEST_CASE("More targets than landmarks give the same similarities in fewer dimensions") {
  SmallCase small;
  small.paper.landmarks = 6;
  const Wide expected = small.learned() * 4;
  small.y = small.y.replicate(1, 4).eval();
  CHECK(small.paper.fit(small.x, Targets(small.y)).metric.output_dimension() == 6);
  CHECK(relative_error(small.learned(), expected) < 1e-8);
}

TEST_CASE("Soft tags equal the paper's recipe") {
  SmallCase small;
  small.paper.method = Rkml::Method::exact;
  Wide counts = (small.y * 1.5).array().round().max(0);
  counts.row(0).setZero();
  Wide weighted = counts.array().log1p();
  for (Index j = 0; j < counts.cols(); ++j) {
    const Eigen::ArrayXd p = counts.col(j) / counts.col(j).sum();
    weighted.col(j) *= 1 + (p * p.max(1e-300).log()).sum() / std::log(20);
  }
  Wide soft = detail::symmetric_eigen(outer(weighted)).top(3).vectors.transpose();
  for (auto row : soft.rowwise()) row *= row.norm() > 1e-9 ? 1 / row.norm() : 0;

  counts.conservativeResizeLike(Wide::Zero(20, 5));
  const auto [metric, report] = small.paper.fit(small.x, Tags(counts));
  CHECK(relative_error(outer(metric.embed(small.x)), outer(soft)) < 1e-7);
  CHECK(report.count(Warning::Kind::unused_tags) == 2);
  CHECK(report.count(Warning::Kind::untagged_rows) ==
        (counts.rowwise().sum().array() == 0).count());
}

TEST_CASE("Blocks, merged accumulators and one pass agree") {
  const Sample<double> data = blobs<double>(1700, 4, 5, 3, 2);
  // The first part lacks some classes, and the second meets them in another order.
  const std::vector<Index> all = detail::first_indices(1700);
  const std::array parts{std::span(all).first(3), std::span(all).subspan(3)};
  const Rkml learner{.landmarks = 150};
  const auto check = [&](const auto& supervision) {
    const Wide expected = outer(learner.fit(data.x, supervision).metric.embed(data.x.topRows(30)));
    auto in_turn = learner.accumulator(data.x, supervision);
    std::vector apart(2, in_turn);
    for (std::size_t p = 0; p < 2; ++p) {
      in_turn.add(select_rows(data.x, parts[p]), supervision.select(parts[p]));
      apart[p].add(select_rows(data.x, parts[p]), supervision.select(parts[p]));
    }
    apart[0].merge(apart[1]);
    for (const auto& accumulator : {in_turn, apart[0]}) {
      CHECK(accumulator.size() == 1700);
      CHECK(relative_error(outer(accumulator.solve().metric.embed(data.x.topRows(30))), expected) <
            1e-8);
    }
  };
  check(data.y);
  check(class_tags(data.y));
  check(Targets(data.x.leftCols(2).cwiseAbs()));
}

TEST_CASE("An accumulator refuses what does not belong, and loses nothing") {
  const Sample<float> data = blobs<float>(2000, 3, 2, 2, 2);
  auto accumulator = Rkml{.landmarks = 20}.accumulator(data.x, data.y);
  CHECK_ERROR(DataError, accumulator.solve(), "no row");
  accumulator.add(data.x, data.y);
  const Bundle before = accumulator.solve().metric.to_bundle();
  Matrix<float> spoiled = data.x;
  spoiled(1999, 0) = std::nanf("");
  CHECK_ERROR(DataError, accumulator.add(spoiled, data.y), "row 1999");
  CHECK_ERROR(DataError, accumulator.add(data.x, class_tags(data.y)), "kind");
  CHECK_ERROR(DataError, accumulator.add(data.x.leftCols(2), data.y), "2 columns");
  CHECK_ERROR(DataError, accumulator.merge(Rkml{.landmarks = 21}.accumulator(data.x, data.y)),
              "different landmarks");
  CHECK(accumulator.solve().metric.to_bundle() == before);

  StopSource source;
  source.request_stop();
  const auto [metric, report] =
      Rkml{.landmarks = 20}.fit(data.x, data.y, {.stop = source.get_token()});
  CHECK(report.stop_reason == StopReason::stopped);
  CHECK(metric.embed(data.x).allFinite());
}

TEST_CASE("Rkml in float agrees with double, for every kernel") {
  Sample<float> data = blobs<float>(400, 6, 3, 3, 1);
  data.x = data.x.cwiseAbs();
  for (const char* const name :
       {"rbf", "laplacian", "chi_squared", "hellinger", "polynomial", "linear"}) {
    CAPTURE(name);
    const auto difference = [&](const Kernel& kernel) {
      const Wide wide = data.x.cast<double>();
      const Rkml learner{.kernel = kernel, .ridge = 0.1, .landmark_rows = wide.topRows(100)};
      return relative_error(Wide(learner.fit(data.x, data.y).metric.embed(data.x).cast<double>()),
                            learner.fit(wide, data.y).metric.embed(wide));
    };
    const Kernel kernel = Kernel::from_name(name);
    CHECK(difference(kernel.has_bandwidth() ? kernel.with_bandwidth(2) : kernel) < 5e-4);
    // The automatic bandwidth is so wide here that some directions are below what float
    // resolves, and only double keeps them.
    if (kernel.has_bandwidth()) CHECK(difference(kernel) < 4e-3);
  }
}

TEST_CASE("The automatic choices follow the data") {
  const Holdout rings(plane_set<float>(Shape::circles, 900), 600);
  const auto& [x, y] = rings.train;
  const auto [metric, clean] = Rkml{}.fit(x, y);
  CHECK(rings.error(metric) < 0.01);
  CHECK(clean.chosen.at("landmarks") == metric.landmarks().rows());

  CHECK(clean.choices.at("landmark_choice") == "random");

  const auto few = Rkml{.landmarks = 12}.fit(x, y);
  CHECK(few.report.choices.at("landmark_choice") == "kmeans");
  std::ostringstream printed;
  printed << few.report;
  CHECK(printed.str().find("landmark_choice = kmeans\n") != std::string::npos);
  CHECK(printed.str().find("landmark_choice = 1") == std::string::npos);
  CHECK(rings.error(few.metric) < 0.01);
  const auto given = [&](LandmarkChoice choice) {
    return Rkml{.landmarks = 12, .landmark_choice = choice}
        .fit(rings.train.x, rings.train.y)
        .metric;
  };
  CHECK(rings.error(given(LandmarkChoice::kmeans)) < 0.01);
  CHECK(given(LandmarkChoice::random).landmarks() != few.metric.landmarks());
  CHECK(rings.error(Pipeline{Nystrom{.landmarks = 30}, Cdml{.degree = 1}}.fit(x, y).metric) < 0.01);

  const auto chosen_for = [&](double frequency, double noise) {
    const Matrix<float> wave =
        (x.col(0) * frequency).array().sin() + noise * random_matrix<float>(600, 1, 5).array();
    return Rkml{}.fit(rings.train.x, Targets(wave)).report;
  };
  CHECK(chosen_for(15, 0.1).chosen.at("bandwidth") < chosen_for(1, 0.1).chosen.at("bandwidth") / 4);
  CHECK(chosen_for(1, 0.1).chosen.at("landmarks") < 600);
  CHECK(chosen_for(5, 1).last_loss == Approx(1).margin(0.15));  // It does not fit the noise.
}

TEST_CASE("The Nystrom map's inner products approach the kernel") {
  const Matrix<double> x = random_matrix<double>(700, 2);
  const std::optional<Index> rank = GENERATE(std::optional<Index>{}, std::optional<Index>{60});
  const auto [map, report] =
      Nystrom{.landmarks = 600, .rank = rank, .scaling = Scaling::none}.fit(x);
  CHECK(report.chosen.at("bandwidth") == Approx(4).epsilon(0.15));
  const Matrix<double> some = x.topRows(50);
  CHECK(relative_error(outer(map.embed(some)), plain_kernel(map.kernel(), some, some)) < 1e-3);
}

TEST_CASE("Rkml uses what the data allows, and names what is wrong") {
  const Sample<float> data = blobs<float>(30, 3, 2, 2, 2);
  const auto fit = [&](const Rkml& learner) { return learner.fit(data.x, data.y); };
  const Report large = fit({.landmarks = 500, .rank = 400}).report;
  CHECK(large.chosen.at("landmarks") == 30);
  CHECK(large.chosen.at("rank") <= 30);
  CHECK(fit({.landmark_rows = data.x.topRows(4).replicate(3, 1).cast<double>()})
            .report.chosen.at("landmarks") == 4);
  CHECK_ERROR(OptionError, fit({.landmarks = 0}), "landmarks");
  CHECK_ERROR(OptionError, fit({.ridge = -1}), "Rkml::ridge");
  CHECK_ERROR(OptionError, fit({.landmarks = 5, .method = Rkml::Method::exact}), "exact");
  CHECK_ERROR(DataError, fit({.landmark_rows = Wide::Ones(2, 2)}), "landmark_rows", "2 columns");
  CHECK_ERROR(DataError, fit({.kernel = Kernel::hellinger()}), "rows: row 0", "negative");
  CHECK_ERROR(
      DataError,
      fit({.kernel = Kernel::custom([](auto a, auto b) { return 1 + std::abs(a[0] - b[0]); })}),
      "not positive semi-definite");
  CHECK_ERROR(DataError, Rkml{}.fit(data.x, Tags(Wide::Zero(30, 2))), "no row has a tag");
  CHECK_ERROR(DataError, Rkml{}.fit(data.x, Targets(Wide::Ones(30, 2))), "all are equal");
  const Sample<float> many = blobs<float>(400000, 1, 2, 1, 1);
  CHECK_ERROR(OptionError, Rkml{.method = Rkml::Method::exact}.fit(many.x, many.y), "memory");
}

}  // namespace mensura::test
