#include <sstream>

#include <mensura/metric/inner_product.hpp>
#include <mensura/store/model_file.hpp>

#include "metric/plain_kernels.hpp"
#include "support/helpers.hpp"

namespace mensura::test {

TEMPLATE_TEST_CASE("Each kernel equals its formula, also after saving", "[simd]", float, double) {
  ON_EACH_INSTRUCTION_SET();
  using S = TestType;
  const Matrix<S> landmarks = random_matrix<S>(37, 9, 1).cwiseMax(0);
  const Matrix<S> x = random_matrix<S>(100, 9, 2).cwiseMax(0);
  for (const Kernel& kernel :
       {Kernel::rbf(3), Kernel::laplacian(4), Kernel::chi_squared(5), Kernel::hellinger(2),
        Kernel::polynomial(3, 0.5), Kernel::linear()}) {
    CAPTURE(kernel.name());
    const auto metric =
        KernelMetric<S>::from_weights(kernel, landmarks, Matrix<S>::Identity(37, 37));
    const Matrix<S> expected =
        plain_kernel(kernel, x.template cast<double>(), landmarks.template cast<double>())
            .template cast<S>();
    CHECK(relative_error(metric.embed(x), expected) < tolerance<S>(1e-5, 1e-13));
    CHECK(metric.similarity(x.row(0), x.row(1)) == Approx(expected.row(0).dot(expected.row(1))));
    CHECK(InnerProduct(metric).similarity(x.row(0), x.row(1)) ==
          Approx(metric.similarity(x.row(0), x.row(1))));
    std::stringstream file;
    save(metric, file);
    CHECK(same_bits(load<S>(file).embed(x), metric.embed(x)));
  }
}

TEST_CASE("The RBF kernel keeps its digits far from the origin") {
  const Matrix<float> x = random_matrix<float>(20, 5).array() + 1e4F;
  const auto metric =
      KernelMetric<float>::from_weights(Kernel::rbf(5), x, Matrix<float>::Identity(20, 20));
  const Matrix<float> expected =
      plain_kernel(metric.kernel(), x.cast<double>(), x.cast<double>()).cast<float>();
  CHECK(relative_error(metric.embed(x), expected) < 1e-5);
}

TEST_CASE("A histogram kernel names the place of a negative value, also inside a chain") {
  Matrix<float> x = Matrix<float>::Ones(200, 3);
  const Kernel kernel = GENERATE(Kernel::chi_squared(1), Kernel::hellinger(1));
  const auto metric =
      KernelMetric<float>::from_weights(kernel, x.topRows(1), Matrix<float>::Ones(1, 1));
  x(150, 2) = -0.5;
  CHECK_ERROR(DataError, metric.embed(x), "row 150, column 2", "-0.5", std::string(kernel.name()));
  CHECK_ERROR(DataError, Chain(metric, Euclidean<float>(1)).embed(x), "row 150, column 2");
}

TEST_CASE("A user's kernel works, and says that it cannot be saved") {
  const auto intersection = [](std::span<const double> a, std::span<const double> b) {
    return std::min(a[0], b[0]);
  };
  const auto metric = KernelMetric<float>::from_weights(
      Kernel::custom(intersection), Matrix<float>{{1}, {3}}, Matrix<float>{{1, 10}});
  CHECK(metric.embed(Matrix<float>{{2.0F}})(0, 0) == 21);
  CHECK_ERROR(DataError, metric.to_bundle(), "cannot be saved");
}

TEST_CASE("Bad kernels and chains are refused") {
  const Matrix<float> one = Matrix<float>::Ones(1, 1);
  CHECK_ERROR(OptionError, Kernel::rbf(0), "bandwidth");
  CHECK_ERROR(OptionError, Kernel::polynomial(0), "degree");
  CHECK_ERROR(OptionError, Kernel::from_name("custom"), "hellinger");
  CHECK_ERROR(OptionError, KernelMetric<float>::from_weights(Kernel::rbf(), one, one),
              "needs a bandwidth");
  CHECK_ERROR(DataError,
              KernelMetric<float>::from_weights(Kernel::linear(), one, Matrix<float>::Ones(1, 2)),
              "weights");
  CHECK_ERROR(DataError, Chain(Euclidean<float>(2), Euclidean<float>(3)), "2 columns", "takes 3");
}

}  // namespace mensura::test
