#include <mensura/metric/curvilinear.hpp>
#include <mensura/metric/mahalanobis.hpp>

#include "metric/curve_cases.hpp"
#include "support/helpers.hpp"

namespace mensura::test {
namespace {

/// Random curves whose row k has a length of about `bend`^k.
template <Real S>
std::vector<Matrix<S>> random_curves(Index count, Index degree, Index inputs, double bend,
                                     std::uint64_t seed) {
  detail::Random random(seed);
  std::vector<Matrix<S>> curves;
  for (Index j = 0; j < count; ++j) {
    curves.push_back(random.normal_matrix<S>(degree, inputs));
    for (Index k = 1; k < degree; ++k) curves.back().row(k) *= static_cast<S>(std::pow(bend, k));
  }
  return curves;
}

}  // namespace

TEMPLATE_TEST_CASE("Curves give the reference values", "[simd]", float, double) {
  ON_EACH_INSTRUCTION_SET();
  using S = TestType;
  const double allowed = tolerance<S>(1e-3, 1e-9);
  const auto about = [&](double expected) {
    return Approx(expected).epsilon(allowed).margin(expected == 0 ? 1e-15 : 0);
  };
  for (const CurveCase& given : curve_cases()) {
    const Curve<S> curve(given.coefficients.cast<S>());
    const auto metric = Curvilinear<S>::from_coefficients({curve.coefficients()});
    const Matrix<S> points = given.points.cast<S>();
    CAPTURE(given.name);
    CHECK(curve.arc_length(1) == about(given.unit_length));
    for (Index i = 0; i < points.rows(); ++i) {
      CAPTURE(i);
      CHECK(curve.calibration_point(points.row(i)) == about(given.calibration[i]));
      CHECK(curve.coordinate(points.row(i)) == about(given.coordinate[i]));
      CHECK(metric.calibration_points(points)(i, 0) == about(given.calibration[i]));
      CHECK(metric.embed(points)(i, 0) == about(given.coordinate[i]));
      CHECK(metric.arc_lengths(points)(i, 0) * given.unit_length == about(given.coordinate[i]));
    }
  }
}

TEMPLATE_TEST_CASE("The vector path agrees with the scalar path", "[simd]", float, double) {
  ON_EACH_INSTRUCTION_SET();
  using S = TestType;
  const Index degree = GENERATE(1, 2, 3, 4, 7, 15);
  const Index inputs = GENERATE(2, 6);
  const double bend = GENERATE(1e-3, 0.3, 3.0);
  CAPTURE(degree, inputs, bend);
  const auto metric =
      Curvilinear<S>::from_coefficients(random_curves<S>(19, degree, inputs, bend, 5));
  Matrix<S> points = random_matrix<S>(degree > 3 ? 21 : 150, inputs, 6);
  points.bottomRows(points.rows() / 3) *= 30;
  Matrix<S> expected(points.rows(), 19);
  for (Index j = 0; j < 19; ++j) {
    const Curve<S> curve = metric.curve(j);
    for (Index i = 0; i < points.rows(); ++i) expected(i, j) = curve.coordinate(points.row(i));
  }
  const Matrix<S> embedded = metric.embed(points);
  for (Index i = 0; i < points.rows(); ++i) {
    REQUIRE(relative_error(Matrix<S>(embedded.row(i)), Matrix<S>(expected.row(i))) <
            tolerance<S>());
  }
}

TEST_CASE("The vector path proves nearly every point of a gently bent curve", "[simd]") {
  ON_EACH_INSTRUCTION_SET();
  const Index degree = GENERATE(2, 3, 4, 10, 15);
  std::vector<detail::CurveGeometry> curves;
  for (const Matrix<double>& curve : random_curves<double>(32, degree, 16, 0.5, 1))
    curves.emplace_back(curve);
  const detail::CurveBank<float> bank(curves);
  Matrix<float> trace(200, bank.trace_columns(false));
  CHECK(bank.trace(random_matrix<float>(200, 16, 2), trace) < 200 * 32 / 50);
}

TEST_CASE("A curve that winds through the points is traced in lanes, slopes and all", "[simd]") {
  ON_EACH_INSTRUCTION_SET();
  Matrix<double> spiral(10,
                        2);  // The series of t (cos 9t, sin 9t), which turns back past many points.
  for (Index k = 0; k < 10; ++k) {
    const auto power = static_cast<double>(k);
    const double angle = power * std::numbers::pi / 2;
    spiral.row(k) = RowVector<double>{{std::cos(angle), std::sin(angle)}} * std::pow(9, power) /
                    std::tgamma(power + 1);
  }
  const detail::CurveGeometry curve(spiral);
  const detail::CurveBank<double> bank({curve});
  const Matrix<double> points = random_matrix<double>(403, 2) / 2;
  Matrix<double> trace(403, bank.trace_columns(true));
  CHECK(bank.trace(points, trace, 0.2) < 20);
  for (Index i = 0; i < points.rows(); ++i) {
    using detail::Field;
    const auto field = [&](Index f) { return trace(i, f * bank.width()); };
    const double t = curve.calibration_point(detail::row_span(points, i));
    const auto [length, moments] = curve.arc_with_moments(t);
    const double stiffness = std::max(curve.stiffness(detail::row_span(points, i), t), 0.2);
    REQUIRE(field(Field::calibration) == Approx(t).epsilon(1e-9));
    REQUIRE(field(Field::arc) == Approx(length).epsilon(1e-9));
    REQUIRE(field(Field::arc_derivative) == Approx(1 / (stiffness * curve.speed(t))).epsilon(1e-8));
    for (Index k = 0; k < moments.size(); ++k)
      REQUIRE(field(Field::moments + k) == Approx(moments[k]).epsilon(1e-4));
  }
}

TEST_CASE("No point of a brute-force scan is nearer than the calibration point") {
  const Index degree = GENERATE(2, 3, 5, 10);
  const auto metric =
      Curvilinear<double>::from_coefficients(random_curves<double>(6, degree, 2, 1, 7));
  const Matrix<double> points = 2 * random_matrix<double>(25, 2, 8);
  const Matrix<double> found = metric.calibration_points(points);
  const Matrix<double> arcs = metric.arc_lengths(points);
  for (Index j = 0; j < 6; ++j) {
    const Curve<double> curve = metric.curve(j);
    Matrix<double> scan(4001, 2);
    for (Index s = 0; s < scan.rows(); ++s)
      scan.row(s) = curve.position(static_cast<double>(s - 2000) / 400);
    for (Index i = 0; i < points.rows(); ++i) {
      const double scanned = (scan.rowwise() - points.row(i)).rowwise().norm().minCoeff();
      REQUIRE((curve.position(found(i, j)) - points.row(i)).norm() <= scanned + 1e-9);
    }
    double chords = 0;
    for (int s = 0; s < 4000; ++s) {
      chords +=
          (curve.position(found(0, j) * (s + 1) / 4000) - curve.position(found(0, j) * s / 4000))
              .norm();
    }
    CHECK(std::abs(arcs(0, j)) == Approx(chords).epsilon(1e-5));
  }
}

TEMPLATE_TEST_CASE("A tie takes the smaller t on every path", "[simd]", float, double) {
  ON_EACH_INSTRUCTION_SET();
  using S = TestType;
  const Index degree = GENERATE(2, 3, 4, 9);
  Matrix<S> parabola = Matrix<S>::Zero(degree, 2);  // Turned, so that its axis is (-4, 3).
  parabola.topRows(2) = Matrix<S>{{3, 4}, {-4, 3}};
  const auto metric = Curvilinear<S>::from_coefficients({parabola});
  for (int height = 1; height < 200; ++height) {
    const RowVector<S> on_axis = parabola.row(1) * static_cast<S>(height);
    REQUIRE(metric.calibration_points(on_axis)(0, 0) == Approx(-std::sqrt(height - 0.5)));
  }
}

TEMPLATE_TEST_CASE("Degree 1 is the Mahalanobis metric", "", float, double) {
  using S = TestType;
  const std::vector<Matrix<S>> lines = random_curves<S>(5, 1, 7, 1, 9);
  Matrix<S> factor(5, 7);
  for (Index j = 0; j < 5; ++j) factor.row(j) = lines[j];
  const Matrix<S> x = random_matrix<S>(20, 7);
  CHECK(relative_error(Curvilinear<S>::from_coefficients(lines).embed(x),
                       Mahalanobis<S>::from_factor(factor).embed(x)) < tolerance<S>(1e-5, 1e-13));
}

TEMPLATE_TEST_CASE("Scaling curves and points together scales the coordinates by the square", "",
                   float, double) {
  using S = TestType;
  const auto factor = static_cast<S>(GENERATE(1e-15, 1e15));
  std::vector<Matrix<S>> curves = random_curves<S>(4, 3, 3, 0.5, 3);
  const Matrix<S> x = random_matrix<S>(20, 3);
  const Matrix<S> expected = Curvilinear<S>::from_coefficients(curves).embed(x) * factor * factor;
  for (Matrix<S>& curve : curves) curve *= factor;
  CHECK(relative_error(Curvilinear<S>::from_coefficients(curves).embed(x * factor), expected) <
        tolerance<S>());
}

TEST_CASE("Bad curves are refused") {
  using Model = Curvilinear<float>;
  const Matrix<float> good = Matrix<float>::Ones(2, 3);
  CHECK_ERROR(DataError, Model::from_coefficients({}), "at least one curve");
  CHECK_ERROR(DataError, Model::from_coefficients({good, Matrix<float>::Ones(2, 4)}), "curve 1",
              "4 columns");
  CHECK_ERROR(DataError, Model::from_coefficients({Matrix<float>::Ones(16, 3)}),
              "degree from 1 to 15");
  CHECK_ERROR(DataError, Model::from_coefficients({good / 0.0F}), "curve 0", "infinite");
  CHECK_ERROR(OptionError, Model::from_coefficients({good}).curve(1), "index");
  CHECK_ERROR(DataError, Curve<float>(good).arc_length(1e30F), "not finite");
  CHECK(Model::from_coefficients({good, Matrix<float>::Ones(3, 3)}).degree() == 3);
}

}  // namespace mensura::test
