#include <mensura/numeric/product.hpp>

#include "support/helpers.hpp"

// Each kernel against its plain twin. Those for curves and losses are tested with what uses them.

namespace mensura::test {
namespace {

template <Real S>
Matrix<S> plain_terms(const Matrix<S>& a, const Matrix<S>& b, detail::Term term) {
  Matrix<S> out = Matrix<S>::Zero(a.rows(), b.cols());
  for (Index i = 0; i < out.size(); ++i) {
    for (Index k = 0; k < a.cols(); ++k) {
      const S x = a(i / b.cols(), k);
      const S y = b(k, i % b.cols());
      const std::array terms{x * y, (x - y) * (x - y), std::abs(x - y),
                             x + y > 0 ? (x - y) * (x - y) / (x + y) : 0};
      out(i) += terms[static_cast<std::size_t>(term)];
    }
  }
  return out;
}

}  // namespace

TEMPLATE_TEST_CASE("The product equals the definition for every shape, layout and term", "[simd]",
                   float, double) {
  using S = TestType;
  ON_EACH_INSTRUCTION_SET();
  detail::Random random(1);
  for (int trial = 0; trial < 48; ++trial) {
    const Index limit = trial < 40 ? 150 : 400;
    const Matrix<S> a =
        random.normal_matrix<S>(1 + random.below(30), 1 + random.below(limit)).cwiseMax(0);
    const Matrix<S> b = random.normal_matrix<S>(a.cols(), 1 + random.below(limit)).cwiseMax(0);
    const Matrix<S> plain = detail::product(a, b);
    CHECK(relative_error(plain, plain_product(a, b)) < tolerance<S>(1e-5, 1e-13));
    CHECK(same_bits(detail::product(Eigen::MatrixX<S>(a), Eigen::MatrixX<S>(b), 3), plain));
    CHECK(same_bits<S>(detail::product(a.topRows(1), b.rightCols(1)), plain.topRightCorner(1, 1)));

    const auto term = static_cast<detail::Term>(trial % 4);
    Matrix<S> framed = Matrix<S>::Ones(a.rows() + 1, b.cols() + 1);
    Matrix<S> expected = framed;
    expected.topLeftCorner(a.rows(), b.cols()) += plain_terms(a, b, term);
    detail::multiply(a, detail::Packed<S>(b), framed.topLeftCorner(a.rows(), b.cols()),
                     detail::Write::add, term);
    CHECK(relative_error(framed, expected) < tolerance<S>(1e-5, 1e-13));
  }
}

TEMPLATE_TEST_CASE("A deep product has the same bits for one panel as for many", "[simd]", float,
                   double) {
  using S = TestType;
  ON_EACH_INSTRUCTION_SET();
  const Matrix<S> a = random_matrix<S>(7, 5000, 1);
  const Matrix<S> b = random_matrix<S>(5000, 40, 2);
  Matrix<S> narrow(7, 5);
  detail::multiply(a, detail::Packed<S>(b.leftCols(5)), narrow);
  CHECK(same_bits<S>(narrow, detail::product(a, b).leftCols(5)));
}

TEMPLATE_TEST_CASE("A Gram matrix adds to the lower triangle of its sum", "[simd]", float, double) {
  using S = TestType;
  ON_EACH_INSTRUCTION_SET();
  const Index size = GENERATE(1, 70, 1100);
  const Matrix<float> a = random_matrix<float>(size, 3);
  Matrix<S> sum = Matrix<S>::Ones(size, size);
  detail::add_gram<float>(a, sum, 2);
  const Matrix<S> expected = plain_product<float>(a, a.transpose()).cast<S>().array() + 1;
  CHECK(Matrix<S>((sum - expected).template triangularView<Eigen::Lower>()).isZero(S(1e-4)));
}

TEST_CASE("The columns' moments equal their definitions at every width", "[simd]") {
  ON_EACH_INSTRUCTION_SET();
  for (Index width = 1; width < 20; ++width) {
    const Matrix<double> x = random_matrix<double>(9, width, 1);
    const Matrix<double> frame = random_matrix<double>(2, width, 2);
    Matrix<double> found = random_matrix<double>(4, width + 1, 3);
    Matrix<double> expected = found;
    for (Index n = 0; n < x.size(); ++n) {
      const Index j = n % width;
      const double u = (x(n) - frame(0, j)) * frame(1, j);
      expected(0, j) = std::max(expected(0, j), -x(n));
      expected(1, j) = std::max(expected(1, j), x(n));
      expected(2, j) += u;
      expected(3, j) += u * u;
    }
    detail::linear_kernels<double>().add_moments(
        x, {&frame(0, 0), &frame(1, 0), &found(0, 0), &found(1, 0), &found(2, 0), &found(3, 0)});
    CHECK(relative_error(found, expected) < 1e-14);
  }
}

TEMPLATE_TEST_CASE("The passes over a row equal their definitions at every length", "[simd]", float,
                   double) {
  using S = TestType;
  ON_EACH_INSTRUCTION_SET();
  const auto& kernels = detail::kernels<S>();
  for (Index size = 1; size < 90; ++size) {
    const Matrix<S> x = random_matrix<S>(1, size + 1, 1);
    const Matrix<S> y = random_matrix<S>(1, size + 1, 2);
    const auto head = [&](const Matrix<S>& row) -> Matrix<S> { return row.leftCols(size); };
    // The last entry lies beyond what a kernel may touch.
    const auto check = [&](Matrix<S> row, const auto& kernel, const Matrix<S>& expected) {
      const S beyond = row(size);
      kernel(row.data());
      CHECK(relative_error(head(row), expected) < tolerance<S>(1e-6, 1e-15));
      CHECK(row(size) == beyond);
    };
    CHECK(kernels.dot(x.data(), y.data(), size) ==
          Approx(head(x).cwiseProduct(head(y)).sum()).margin(1e-5));
    CHECK(kernels.squared_distance(x.data(), y.data(), size) == Approx(head(x - y).squaredNorm()));
    check(y, [&](S* row) { kernels.add_scaled(row, 3, x.data(), size); }, head(y + 3 * x));
    check(
        y, [&](S* row) { kernels.to_squared_distances(row, 1, x.data(), size); },
        head(x - 2 * y + Matrix<S>::Ones(1, size + 1)).cwiseMax(0));
    check(
        y.cwiseAbs(),
        [&](S* row) { detail::simd::similarity_kernels<S>().decay(row, S(0.5), size); },
        head(y).unaryExpr([](S value) { return std::exp(-std::abs(value) / 2); }));
    check(
        y.cwiseAbs(), [&](S* row) { detail::simd::similarity_kernels<S>().take_roots(row, size); },
        head(y).cwiseAbs().cwiseSqrt());
    const auto gates = (1 / (1 + (-head(y).array()).exp())).eval();
    check(y, [&](S* row) { kernels.silu(row, nullptr, size); }, head(y).array() * gates);
    check(
        x, [&](S* row) { kernels.silu(Matrix<S>(y).data(), row, size); },
        gates * (1 + head(y).array() * (1 - gates)));
  }
}

TEMPLATE_TEST_CASE("The exponential keeps its digits, and ends in 0", "[simd]", float, double) {
  using S = TestType;
  ON_EACH_INSTRUCTION_SET();
  const S last = std::same_as<S, float> ? 25 : 200;
  std::vector<S> values;
  for (int i = 0; i <= 5000; ++i) values.push_back(last * static_cast<S>(i) / 5000);
  values.insert(values.end(), {last + 1, std::numeric_limits<S>::infinity(), std::nanf("")});
  std::vector<S> decayed = values;
  detail::simd::similarity_kernels<S>().decay(decayed.data(), 1, std::ssize(decayed));
  for (std::size_t i = 0; i <= 5000; ++i) {
    const long double error = decayed[i] / std::exp(-static_cast<long double>(values[i])) - 1;
    REQUIRE(std::abs(error) < (values[i] + 3) * detail::epsilon<S>);
  }
  CHECK(decayed[0] == 1);
  CHECK(decayed[5001] == 0);
  CHECK(decayed[5002] == 0);
  CHECK(std::isnan(decayed[5003]));
}

TEMPLATE_TEST_CASE("The lists hold just the values that pass", "[simd]", float, double) {
  using S = TestType;
  ON_EACH_INSTRUCTION_SET();
  for (Index width = detail::panel_width<S>; width < 200; width += detail::panel_width<S>) {
    const Matrix<S> row = random_matrix<S>(1, width, width);
    const auto check = [&](const auto& list, S parameter, const auto& passes) {
      std::vector<std::int32_t> expected;
      for (std::int32_t j = 0; j < width; ++j) {
        if (passes(row(j))) expected.push_back(j);
      }
      std::vector<std::int32_t> places(width);
      places.resize(list(row.data(), width, parameter, places.data()));
      CHECK(places == expected);
    };
    for (const S limit : {S(-9), row.minCoeff(), S(0), S(9)})
      check(detail::kernels<S>().list_at_most, limit, [&](S x) { return x <= limit; });
    check(detail::kernels<S>().list_significant, S(0.25),
          [&](S x) { return std::abs(x) > row.cwiseAbs().maxCoeff() / 4; });
  }
}

TEMPLATE_TEST_CASE("A step of Adam equals its formula", "[simd]", float, double) {
  using S = TestType;
  ON_EACH_INSTRUCTION_SET();
  const Matrix<S> given = random_matrix<S>(5, 37).cwiseAbs();
  Matrix<S> state = given;
  detail::kernels<S>().adam_step({&state(0, 0), &state(1, 0), &state(2, 0), &state(3, 0),
                                  &state(4, 0), 37, S(0.25), S(0.5), 2});
  Matrix<S> expected = given;
  for (Index j = 0; j < 37; ++j) {
    expected(2, j) = (3 * given(2, j) + given(1, j)) / 4;
    expected(3, j) = (given(3, j) + given(1, j) * given(1, j)) / 2;
    expected(0, j) -= 2 * given(4, j) * expected(2, j) / std::sqrt(expected(3, j));
  }
  CHECK(relative_error(state, expected) < 1e-6);
}

}  // namespace mensura::test
