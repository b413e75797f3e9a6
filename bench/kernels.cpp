#include <benchmark/benchmark.h>

#include "companion_baseline.hpp"
#include "data_sets.hpp"

// The kernels on one thread, in float.

namespace mensura::bench {
namespace {

const Sample& letter() {
  static const Sample sample = [] {
    auto [rows, labels, columns] = read_csv<float>(MENSURA_LETTER_CSV);
    return Sample{std::move(rows), std::move(labels)};
  }();
  return sample;
}

/// Curves as training leaves them, which is what the fast path has to prove.
const Curvilinear<float>& letter_curves(int degree) {
  static std::map<int, Curvilinear<float>> trained;
  if (!trained.contains(degree))
    trained.emplace(degree, Cdml{.degree = degree}.fit(letter().x, letter().y).metric);
  return trained.at(degree);
}

void count_time_per(const char* item, benchmark::State& state, Index per_iteration) {
  state.counters[item] = {static_cast<double>(per_iteration),
                          benchmark::Counter::Flags(benchmark::Counter::kIsIterationInvariantRate |
                                                    benchmark::Counter::kInvert)};
}

void calibration(benchmark::State& state) {
  const Curvilinear<float>& metric = letter_curves(static_cast<int>(state.range(0)));
  const Matrix<float> rows = letter().x.topRows(1920);
  for ([[maybe_unused]] auto _ : state)
    benchmark::DoNotOptimize(metric.arc_lengths(rows, {.threads = 1}));
  count_time_per("point_and_curve", state, rows.rows() * metric.output_dimension());
}
BENCHMARK(calibration)->ArgName("degree")->Arg(1)->Arg(2)->Arg(3)->Arg(4)->Arg(10);

void calibration_by_companion_matrix(benchmark::State& state) {
  const Curvilinear<float>& metric = letter_curves(2);
  const std::vector<CompanionBaseline> curves(metric.coefficients().begin(),
                                              metric.coefficients().end());
  Matrix<float> rows = letter().x.topRows(96);
  const Matrix<float> ours = metric.arc_lengths(rows);
  metric.scaler().apply(rows);
  Matrix<float> arcs(rows.rows(), metric.output_dimension());
  for ([[maybe_unused]] auto _ : state) {
    for (Index i = 0; i < arcs.rows(); ++i) {
      for (Index j = 0; j < arcs.cols(); ++j) arcs(i, j) = curves[j].arc_length_to(rows.row(i));
    }
    benchmark::DoNotOptimize(arcs);
  }
  count_time_per("point_and_curve", state, arcs.size());
  state.counters["relative_difference"] = (arcs - ours).norm() / ours.norm();
}
BENCHMARK(calibration_by_companion_matrix);

Matrix<float> random_rows(Index rows, Index cols) {
  return detail::Random(rows).normal_matrix<float>(rows, cols);
}

/// Times `work`, and beside it the bare product of the same shape,
/// `products` times over: the limit for a kernel that is built on it.
void beside_product(benchmark::State& state, std::array<Index, 3> shape, double products,
                    const std::function<void()>& work) {
  const auto [rows, depth, cols] = shape;
  const Matrix<float> a = random_rows(rows, depth);
  const Matrix<float> b = random_rows(depth, cols);
  const detail::Packed<float> packed(b);
  Matrix<float> out(rows, cols);
  const std::array<std::function<void()>, 2> timed{work, [&] { detail::multiply(a, packed, out); }};
  std::array<double, 2> least{1e9, 1e9};
  const int repeats = rows == 1 ? 100 : 1;
  for ([[maybe_unused]] auto _ : state) {
    for (std::size_t i = 0; i < timed.size(); ++i) {
      const Stopwatch watch;
      for (int r = 0; r < repeats; ++r) timed[i]();
      benchmark::DoNotOptimize(out);
      least[i] = std::min(least[i], watch.seconds() / repeats);
    }
  }
  state.counters["kernel_s"] = least[0];
  state.counters["over_limit"] = least[0] / (products * least[1]);
}

void embed_784_inputs_64_curves(benchmark::State& state) {
  static const Sample fashion = read_fashion_mnist(false);
  static const Curvilinear<float> metric = Cdml{.steps = 500}.fit(fashion.x, fashion.y).metric;
  const Matrix<float> rows = fashion.x.topRows(state.range(0));
  Matrix<float> out(rows.rows(), metric.output_dimension());
  beside_product(state, {rows.rows(), 784, 128}, 1,
                 [&] { metric.embed(rows, out, {.threads = 1}); });
}
BENCHMARK(embed_784_inputs_64_curves)->ArgName("rows")->Arg(1)->Arg(96)->Arg(10000);

/// Beside three products: the distances, and the two dense ways back to the embeddings.
template <class Make>
void loss(benchmark::State& state, const Make& make) {
  auto objective = make();
  detail::Random random(1);
  const Matrix<float> embeddings = random_rows(std::ssize(objective.draw(random)), 48) / 4;
  Matrix<float> gradient;
  beside_product(state, {embeddings.rows(), 48, embeddings.rows()}, 3,
                 [&] { objective.evaluate(embeddings, gradient, 1); });
}
BENCHMARK_CAPTURE(loss, neighbourhood, [] {
  return detail::NeighbourhoodObjective<float>(letter().y, 768, detail::MassLoss::log);
});
BENCHMARK_CAPTURE(loss, squared_hinge,
                  [] { return detail::LabelHingeObjective<float>(letter().y, 768, {}); });
BENCHMARK_CAPTURE(loss, regression,
                  [] { return detail::RegressionObjective<float>(random_rows(768, 1), 768); });
BENCHMARK_CAPTURE(loss, large_margin, [] {
  static const Sample few = test::blobs<float>(768, 1, 24, 1, 1);
  const auto mate = [](Index i, Index j) { return (i + 24 * (j + 1)) % 768; };
  return detail::MarginObjective<float>(few.y, Matrix<Index>::NullaryExpr(768, 3, mate), 768, 0.5);
});

void kernel_block(benchmark::State& state, const Kernel& kernel) {
  const detail::KernelBlock<float> block(kernel, random_rows(1000, 128).cwiseAbs());
  const Matrix<float> rows = random_rows(192, 128).cwiseAbs();
  Matrix<float> spent;
  Matrix<float> out(192, 1000);
  beside_product(state, {192, 128, 1000}, 1, [&] { block.values(spent = rows, out, {"rows", 0}); });
}
BENCHMARK_CAPTURE(kernel_block, rbf, Kernel::rbf(100));
BENCHMARK_CAPTURE(kernel_block, hellinger, Kernel::hellinger(100));
BENCHMARK_CAPTURE(kernel_block, laplacian, Kernel::laplacian(100));
BENCHMARK_CAPTURE(kernel_block, chi_squared, Kernel::chi_squared(100));
BENCHMARK_CAPTURE(kernel_block, polynomial, Kernel::polynomial());

/// Beside the float product with 512 rows, whose result stays in cache, as often as it takes.
void search_10_in_60000(benchmark::State& state) {
  const Index width = state.range(0);
  const NeighbourIndex index(Euclidean<float>(width), random_rows(60000, width));
  const Matrix<float> queries = random_rows(96, width);
  beside_product(state, {96, width, 512}, 60000.0 / 512,
                 [&] { benchmark::DoNotOptimize(index.search(queries, 10, {.threads = 1})); });
}
BENCHMARK(search_10_in_60000)->ArgName("dimensions")->Arg(16)->Arg(64);

}  // namespace
}  // namespace mensura::bench

BENCHMARK_MAIN();
