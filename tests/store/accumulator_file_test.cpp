#include <sstream>

#include <mensura/mensura.hpp>

#include "learners/all.hpp"
#include "support/helpers.hpp"

namespace mensura::test {
namespace {

std::string bytes_of(const RkmlAccumulator<double>& accumulator) {
  std::ostringstream out;
  save(accumulator, out);
  return out.str();
}

RkmlAccumulator<double> accumulator_from(const std::string& bytes) {
  return load_accumulator<double>(InputFile::from_bytes(bytes, "sums.npz"));
}

}  // namespace

TEST_CASE("Batch jobs that pass accumulators through files get the model of one pass") {
  const Sample<double> data = blobs<double>(600, 4, 5, 3, 2);
  std::array<std::vector<Index>, 2> parts;  // The first lacks some classes.
  for (Index row = 0; row < 600; ++row) parts[row % 5 < 2 && row < 400 ? 0 : 1].push_back(row);
  const auto check = [&](const Rkml& learner, const auto& supervision) {
    auto whole = learner.accumulator(select_rows(data.x, parts[0]), supervision.select(parts[0]));
    const std::string start = bytes_of(whole);
    auto merged = accumulator_from(start);
    for (const std::vector<Index>& part : parts) {
      auto job = accumulator_from(start);
      job.add(select_rows(data.x, part), supervision.select(part));
      merged.merge(accumulator_from(bytes_of(job)));
      CHECK_ERROR(DataError, merged.merge(accumulator_from(bytes_of(job))), "count twice");
      whole.add(select_rows(data.x, part), supervision.select(part));
    }
    const auto [metric, report] = merged.solve();
    CHECK(merged.size() == 600);
    CHECK(relative_error(metric.embed(data.x), whole.solve().metric.embed(data.x)) < 1e-9);
    CHECK(report.chosen == whole.solve().report.chosen);
    CHECK(report.choices == whole.solve().report.choices);
    CHECK(messages(report.warnings) == messages(whole.solve().report.warnings));
    CHECK(bytes_of(accumulator_from(bytes_of(merged))) == bytes_of(merged));
  };
  check({.landmarks = 40}, data.y);
  check({.landmarks = 400, .rank = 15, .ridge = 0.1}, Tags(data.x.array() > 1));
  check({.kernel = Kernel::laplacian()}, Targets(data.x.leftCols(2).cwiseAbs()));
}

TEST_CASE("What is no accumulator of this kind is refused") {
  const auto [x, y] = blobs<double>(100, 3, 2, 2, 2);
  auto accumulator = Rkml{.landmarks = 20}.accumulator(x, y);
  accumulator.add(x, y);
  std::string bytes = bytes_of(accumulator);
  const InputFile file = InputFile::from_bytes(bytes, "sums.npz");
  CHECK_ERROR(FileError, load_accumulator<float>(file), "sums.npz", "double");
  CHECK_ERROR(FileError, load<double>(file), "sums.npz");
  CHECK_ERROR(DataError,
              Rkml{.landmarks = 20}.accumulator(x, y, {.seed = 2}).merge(accumulator_from(bytes)),
              "different landmarks");
  CHECK_ERROR(FileError, accumulator_from(bytes.substr(0, bytes.size() / 2)), "sums.npz");
  CHECK_ERROR(FileError, load_accumulator<double>(MENSURA_FIXTURES "/format-1/kernel.npz"),
              "no accumulator");
  bytes[bytes.size() / 2] ^= 4;
  CHECK_ERROR(FileError, accumulator_from(bytes), "damaged");
}

// Each was saved with the first 30 rows of blobs<float>(60, 3, 3, 2, 3), and 8 landmarks.
TEST_CASE("Accumulators of format version 1 open, and take more rows") {
  const auto [x, y] = blobs<float>(60, 3, 3, 2, 3);
  const std::vector<Index> first = detail::first_indices(30);
  const auto open = [](const char* name) {
    return load_accumulator<float>(std::filesystem::path(MENSURA_FIXTURES) / "accumulator-1" /
                                   name);
  };

  // The saved sums give the residual that the model really has on those rows.
  const auto [metric, report] = open("labels.npz").solve();
  Matrix<float> residuals = metric.embed(x.topRows(30));
  for (const Index row : first) residuals(row, row % 3) -= 1;
  CHECK(report.last_loss == Approx(residuals.squaredNorm() / 30).epsilon(1e-3));

  // The same rows again change no mean.
  const auto check = [&](const char* name, const auto& supervision) {
    auto accumulator = open(name);
    CHECK(accumulator.size() == 30);
    const double before = accumulator.solve().report.first_loss.value_or(0);
    accumulator.add(x.topRows(30), supervision.select(first));
    CHECK(accumulator.size() == 60);
    CHECK(accumulator.solve().report.first_loss == Approx(before));
  };
  check("labels.npz", y);
  check("tags.npz", Tags(x.array() > 0));
  check("targets.npz", Targets(x.leftCols(2)));
}

}  // namespace mensura::test
