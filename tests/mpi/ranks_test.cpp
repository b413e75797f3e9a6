#include <thread>

#include <Eigen/SparseCore>

#include <mensura/learn/scaled_euclidean.hpp>
#include <mensura/mpi/fit.hpp>

#include "learners/auto.hpp"
#include "support/helpers.hpp"
#include "support/user_types.hpp"

// Every rank runs every test, on its own part of data that all of them can make.

namespace mensura::test {
namespace {

const detail::MpiTeam& world() {
  static const struct Session {
    Session() {
      int granted = 0;
      const bool is_single = std::getenv("MENSURA_TEST_THREAD_SINGLE") != nullptr;
      MPI_Init_thread(nullptr, nullptr, is_single ? MPI_THREAD_SINGLE : MPI_THREAD_FUNNELED,
                      &granted);
    }
    ~Session() { MPI_Finalize(); }
  } session;
  static const detail::MpiTeam team(MPI_COMM_WORLD);
  return team;
}

/// This rank's run of `count` rows. Shards are unequal, and with three ranks the middle one is
/// empty.
std::vector<Index> own_rows(Index count) {
  std::vector<Index> rows = detail::first_indices(count);
  std::erase_if(rows, [&](Index row) {
    return world().rank() != (row < count * 2 / 5 ? 0 : world().size() - 1);
  });
  return rows;
}

template <class Learner, Real S, class Supervision>
auto fit_on_all(const Learner& learner, const Matrix<S>& x, const Supervision& y,
                Control control = {}) {
  const std::vector<Index> own = own_rows(x.rows());
  control.threads = 1;
  return mpi::fit(MPI_COMM_WORLD, learner,
                  x.middleRows(own.empty() ? 0 : own.front(), std::ssize(own)), y.select(own),
                  control);
}

template <Real S>
bool is_same_on_all(const Matrix<S>& values) {
  const auto all = world().gather(
      std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(S)));
  return std::ranges::count(all, all.front()) == world().size();
}

}  // namespace

TEST_CASE("Rkml on several ranks equals one process to rounding") {
  REQUIRE(world().size() > 1);
  Sample<double> data = blobs<double>(600, 5, 4, 3, 2);
  // The last shard has a class of its own, and meets the others in another order.
  Labels labels;
  for (Index row = 0; row < 600; ++row)
    labels.push_back(row > 550 ? "late:1" : data.y[row < 240 ? row : 599 - row]);
  const auto check = [&](const Rkml& learner, const auto& supervision) {
    const auto [alone, report] = learner.fit(data.x, supervision);
    const auto shared = fit_on_all(learner, data.x, supervision);
    const Matrix<double> some = data.x.topRows(30);
    CHECK(relative_error(distance_table(shared.metric, some), distance_table(alone, some)) < 1e-7);
    CHECK(shared.report.last_loss == Approx(report.last_loss.value_or(-1)));
    CHECK(is_same_on_all(shared.metric.weights()));
  };
  check({.landmarks = 80}, labels);
  check({.landmarks = 40, .rank = 15, .landmark_choice = LandmarkChoice::kmeans},
        Tags(data.x.array() > 1));
  check({.landmarks = 80}, Targets(data.x.leftCols(2).cwiseAbs()));
}

TEST_CASE("AdaptiveRkml on several ranks equals one process to rounding") {
  const Sample<double> data = blobs<double>(900, 6, 3, 2, 2);
  const Matrix<double> some = data.x.topRows(30);
  const auto check = [&](const AdaptiveRkml& learner, const auto& supervision) {
    const auto shared = fit_on_all(learner, data.x, supervision).metric;
    const auto alone = learner.fit(data.x, supervision).metric;
    CHECK(relative_error(distance_table(shared, some), distance_table(alone, some)) < 1e-6);
    CHECK(is_same_on_all(shared.embed(some)));
  };
  check({.landmarks = 80}, data.y);
  check({.kernel = Kernel::laplacian(), .landmarks = 60}, Targets(data.x.leftCols(2).cwiseAbs()));
}

TEST_CASE("Adapter on several ranks gains what one process gains") {
  const Holdout data(embeddings<float>(2400, 32, 20, 2), 1200);
  const auto [shared, report] = fit_on_all(Adapter{}, data.train.x, data.train.y);
  const double alone = data.error(Adapter{}.fit(data.train.x, data.train.y, {.threads = 1}).metric);
  CHECK(alone < data.error(plain_cosine<float>(32)) - 0.03);
  CHECK(data.error(shared) == Approx(alone).margin(0.01));
  CHECK(is_same_on_all(shared.embed(data.test.x)));
  const auto narrow = fit_on_all(Adapter{.dimensions = 8, .steps = 5}, data.train.x, data.train.y);
  CHECK(is_same_on_all(narrow.metric.embed(data.test.x)));
}

TEST_CASE("Sparse rows on several ranks") {
  const Holdout data(word_counts<float>(900, 600, 3), 600);
  const std::vector<Index> own = own_rows(600);
  const Eigen::SparseMatrix<float> all = data.train.x.sparseView();
  const Eigen::SparseMatrix<float> part = select_rows(data.train.x, own).sparseView();
  const auto check = [&](const auto& learner, double margin) {
    const Control control{.threads = 1};
    const auto shared =
        mpi::fit(MPI_COMM_WORLD, learner, part, data.train.y.select(own), control).metric;
    CHECK(data.error(shared) ==
          Approx(data.error(learner.fit(all, data.train.y, control).metric)).margin(margin));
    CHECK(is_same_on_all(shared.embed(all)));
  };
  check(Rkml{.landmarks = 200, .scaling = Scaling::uniform}, 0.005);
  check(Nca{.dimensions = 4, .steps = 50, .scaling = Scaling::uniform}, 0.05);
}

TEST_CASE("The ranks agree on the encoder that one process finds") {
  const auto table_of = [](const std::vector<Index>& rows) {
    std::vector<double> sizes;
    std::vector<std::string> colours;
    for (const Index row : rows) {
      sizes.push_back(row % 17 == 0 ? std::nan("") : std::sqrt(row));
      colours.push_back(detail::concat("shade:", row / 40));  // No rank has them all.
    }
    DataFrame table;
    table.add("size", sizes);
    table.add("colour", colours);
    return table;
  };
  const DataFrame whole = table_of(detail::first_indices(200));
  const TableEncoder agreed = mpi::fit_encoder(MPI_COMM_WORLD, table_of(own_rows(200))).encoder;
  CHECK(same_bits(agreed.encode(whole), TableEncoder::fit(whole).encoder.encode(whole)));

  DataFrame wider = whole;
  if (world().rank() == 1) wider.add("more", std::vector<double>(200, 1));
  CHECK_ERROR(DataError, mpi::fit_encoder(MPI_COMM_WORLD, wider), "rank 1: ", "3 columns");
}

TEST_CASE("A fit keeps to MPI's thread level, and names a bad communicator") {
  const Sample<float> data = blobs<float>(100, 3, 2, 2, 2);
  const auto fit_on = [&](MPI_Comm communicator) {
    return mpi::fit(communicator, Nca{.steps = 2}, data.x, data.y, {.threads = 2}).report;
  };
  const bool allows_threads = world().allows_threads();
  CHECK(mentions(fit_on(MPI_COMM_WORLD).warnings, "MPI_THREAD_FUNNELED") == !allows_threads);
  std::thread([&] {
    CHECK_ERROR(OptionError, fit_on(MPI_COMM_WORLD), "MPI_THREAD_SERIALIZED");
  }).join();
  CHECK_ERROR(OptionError, fit_on(MPI_COMM_NULL), "MPI_COMM_NULL");
}

TEST_CASE("Cdml and Nca on several ranks reach one process's accuracy") {
  const Holdout data(blobs<float>(3000, 12, 5, 3, 3), 1500);
  // The first shard gets no row of class 4.
  std::vector<Index> order = detail::first_indices(1500);
  std::ranges::sort(order, {}, [](Index row) { return std::pair(row % 5 == 4, row); });
  const Matrix<float> x = select_rows(data.train.x, order);
  const Labels y = data.train.y.select(order);
  const double baseline = data.error(ScaledEuclidean{}.fit(x).metric);
  const auto check = [&](const auto& learner) {
    const auto [shared, report] = fit_on_all(learner, x, y);
    const double alone = data.error(learner.fit(x, y, {.threads = 1}).metric);
    CAPTURE(baseline);
    CHECK(alone < baseline - 0.03);
    CHECK(data.error(shared) == Approx(alone).margin(0.015));
    CHECK(is_same_on_all(shared.embed(x)));
  };
  check(Cdml{.steps = 200});
  check(Nca{.steps = 200});
}

TEST_CASE("One rank's bad input is an error on every rank, and its request to stop is heeded") {
  const Sample<float> data = blobs<float>(100, 3, 2, 2, 2);
  const std::string last = detail::concat("rank ", world().size() - 1, ": ");
  const bool is_last = world().rank() == world().size() - 1;
  Matrix<float> spoiled = data.x;
  spoiled(99, 1) = std::nanf("");
  CHECK_ERROR(DataError, fit_on_all(Rkml{}, spoiled, data.y), last, "row 59, column 1");
  CHECK_ERROR(DataError, fit_on_all(Cdml{}, spoiled, data.y), last, "NaN");
  CHECK_ERROR(DataError, fit_on_all(Nca{}, Matrix<float>(data.x.leftCols(is_last ? 2 : 3)), data.y),
              last, "columns");
  CHECK_ERROR(OptionError, fit_on_all(Cdml{.degree = is_last ? 0 : 2}, data.x, data.y), last,
              "degree");
  CHECK_ERROR(DataError, fit_on_all(Cdml{.curves = is_last ? 8 : 9}, data.x, data.y), "disagree");
  CHECK_ERROR(DataError, fit_on_all(Nca{.steps = is_last ? 8 : 9}, data.x, data.y), "disagree");
  CHECK_ERROR(DataError, fit_on_all(Nca{}, data.x, Labels(std::vector(100, 1))), "one class");

  const auto throwing = [&](const Progress& progress) {
    if (is_last && progress.done == 7) throw std::runtime_error("the callback failed");
  };
  CHECK_ERROR(Error, fit_on_all(Nca{}, data.x, data.y, {.progress = throwing}), last,
              "the callback failed");
  StopSource source;
  const auto stopping = [&](const Progress& progress) {
    if (is_last && progress.done == 7) source.request_stop();
  };
  CHECK(fit_on_all(Nca{}, data.x, data.y, {.progress = stopping, .stop = source.get_token()})
            .report.steps == 7);
}

TEST_CASE("A stop on one rank, at any stage, gives every rank the same model") {
  const StopGrace grace(std::chrono::milliseconds(0));
  const Sample<float> data = blobs<float>(600, 5, 3, 5, 3);
  const bool is_last = world().rank() == world().size() - 1;
  const auto check = [&](const auto& learner, Index most_reads = 2000) {
    for (Index allowed = 0; allowed < most_reads; allowed += 450) {
      INFO(typeid(learner).name() << " after " << allowed << " rows");
      StopSource source;
      std::atomic<Index> read = 0;
      const ObservedRows rows{&data.x, [&](Index n) {
                                read += n;
                                if (is_last && read > allowed) source.request_stop();
                              }};
      const auto [metric, report] =
          mpi::fit(MPI_COMM_WORLD, learner, rows, data.y, {.stop = source.get_token()});
      CHECK(report.stop_reason == StopReason::stopped);
      CHECK(is_same_on_all(metric.embed(data.x)));
    }
  };
  check(Cdml{});
  check(Cdml{.curves = 1, .degree = 4});
  check(Nca{.dimensions = 2});
  check(Rkml{.landmarks = 100});
  check(AdaptiveRkml{.landmarks = 100});
  check(Adapter{}, 1200);  // After two passes it holds the rows.
}

}  // namespace mensura::test
