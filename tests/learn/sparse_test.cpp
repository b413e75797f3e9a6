#include <sstream>

#include <Eigen/SparseCore>

#include <mensura/mensura.hpp>

#include "learners/auto.hpp"
#include "support/helpers.hpp"
#include "support/tables.hpp"

// Sparse rows, against the same rows with their zeros.

namespace mensura::test {
namespace {

using SparseRows = Eigen::SparseMatrix<float, Eigen::RowMajor>;

/// The word counts of short texts on three topics, in both forms.
struct Texts {
  Matrix<float> dense;
  Labels y;
  SparseRows sparse;

  explicit Texts(Index rows, std::uint64_t seed = 1) {
    Sample<float> sample = word_counts<float>(rows, 600, 3, seed);
    dense = std::move(sample.x);
    y = std::move(sample.y);
    sparse = dense.sparseView();
    REQUIRE(detail::Rows(sparse).is_sparse());
  }
};

/// With each word moved to a column of its own among `columns`.
SparseRows spread_out(const Matrix<float>& dense, Index columns) {
  SparseRows wide(dense.rows(), columns);
  for (Index i = 0; i < dense.rows(); ++i) {
    wide.startVec(i);
    for (Index j = 0; j < dense.cols(); ++j) {
      if (dense(i, j) != 0) wide.insertBack(i, j * (columns / dense.cols())) = dense(i, j);
    }
  }
  wide.finalize();
  return wide;
}

double error_of(const AnyMetric<float>& metric, const SparseRows& x, const Labels& y,
                const SparseRows& queries, const Labels& truth) {
  return error_rate(KnnClassifier(metric, x, y).predict(queries), truth);
}

template <class Saved>
InputFile file_of(const Saved& what) {
  std::ostringstream out;
  save(what, out);
  return InputFile::from_bytes(out.str(), "file");
}

}  // namespace

TEST_CASE("Every model embeds sparse rows as it does dense ones", "[simd]") {
  ON_EACH_INSTRUCTION_SET();
  const Texts texts(120);
  const Matrix<float>& x = texts.dense;
  const AnyMetric<float> scaled = ScaledEuclidean{}.fit(x).metric;
  const AnyMetric<float> linear = Nca{.dimensions = 19, .steps = 2}.fit(x, texts.y).metric;
  const std::vector<AnyMetric<float>> models{
      Euclidean<float>(600),
      scaled,
      linear,
      plain_cosine<float>(600),
      Cdml{.curves = 5, .steps = 2}.fit(x, texts.y).metric,
      Cdml{.curves = 2, .degree = 3, .steps = 2}.fit(x, texts.y).metric,
      Rkml{.kernel = Kernel::rbf(1000), .landmarks = 30}.fit(x, texts.y).metric,
      Chain(AnyMetric<float>(plain_cosine<float>(600)), linear),
      Joined<float>({{plain_cosine<float>(600), 2}, {linear, 1}}),
      Joined<float>({{scaled, 2}, {linear, 1}}),
      LowRankUpdate(random_matrix<float>(3, 600), random_matrix<float>(3, 600, 2)),
      TwoSided<float>(scaled, Euclidean<float>(600))};
  for (std::size_t m = 0; m < models.size(); ++m) {
    CAPTURE(m);
    const AnyMetric<float>& model = models[m];
    CHECK(relative_error(model.embed(texts.sparse), model.embed(x)) < 1e-3);
    CHECK(relative_error(model.embed_queries(texts.sparse), model.embed_queries(x)) < 1e-3);
    CHECK(relative_error(NeighbourIndex(model, texts.sparse).search(texts.sparse, 9).distances,
                         NeighbourIndex(model, x).search(x, 9).distances) < 1e-3);
  }
}

TEST_CASE("Each of Eigen's sparse forms is taken, and checked") {
  Texts texts(20);
  const auto metric = Mahalanobis<float>::from_factor(random_matrix<float>(3, 600));
  const Matrix<float> expected = metric.embed(texts.sparse);
  Eigen::SparseMatrix<float> by_columns = texts.sparse;
  CHECK(same_bits(metric.embed(by_columns), expected));
  CHECK(same_bits(metric.embed(texts.sparse.bottomRows(5)), Matrix<float>(expected.bottomRows(5))));
  CHECK(same_bits(metric.embed(2 * texts.sparse), Matrix<float>(2 * expected)));
  const Eigen::SparseVector<float> one = texts.sparse.row(4).transpose();
  CHECK(same_bits(metric.embed(one), Matrix<float>(expected.row(4))));
  CHECK(metric.distance(one, texts.sparse.row(5)) ==
        Approx((expected.row(4) - expected.row(5)).norm()));

  CHECK_ERROR(DataError, metric.embed(SparseRows(3, 601)), "601 columns");
  by_columns.coeffRef(7, 599) = std::nanf("");  // Which leaves it uncompressed.
  CHECK_ERROR(DataError, metric.embed(by_columns), "row 7, column 599", "NaN");
  CHECK_ERROR(DataError, Auto{}.fit(by_columns, texts.y), "row 7, column 599");
  CHECK_ERROR(DataError, Auto{}.fit(SparseRows(20, 600), texts.y), "all are equal");
}

TEST_CASE("Each kernel learns from sparse rows what it learns from dense ones") {
  const Texts texts(90);
  const Texts others(30, 2);
  for (const Kernel& kernel :
       {Kernel::rbf(2), Kernel::exponential(2), Kernel::laplacian(5), Kernel::chi_squared(20),
        Kernel::hellinger(20), Kernel::linear(), Kernel::polynomial(2, 1)}) {
    INFO(kernel.name());
    const Rkml learner{.kernel = kernel,
                       .ridge = 0.1,
                       .method = Rkml::Method::exact,
                       .scaling = kernel.is_for_histograms() ? Scaling::none : Scaling::uniform};
    const auto metric = learner.fit(texts.sparse, texts.y).metric;
    const Matrix<float> expected =
        distance_table(learner.fit(texts.dense, texts.y).metric, others.dense);
    CHECK(relative_error(distance_table(metric, others.dense), expected) < 2e-3);
    CHECK(
        same_bits(load<float>(file_of(metric)).embed(others.sparse), metric.embed(others.sparse)));
  }
}

TEST_CASE("Training on sparse rows takes the steps that it takes on dense ones") {
  const Texts texts(700);
  const Matrix<float> some = texts.dense.topRows(30);
  const auto check = [&](auto learner) {
    learner.noise = 0;
    learner.scaling = Scaling::uniform;
    const auto [metric, report] = learner.fit(texts.sparse, texts.y);
    const auto dense = learner.fit(texts.dense, texts.y);
    CHECK(report.last_loss == Approx(dense.report.last_loss.value_or(-1)).epsilon(0.02));
    CHECK(relative_error(distance_table(metric, some), distance_table(dense.metric, some)) < 0.03);
    CHECK(learner.fit(texts.sparse, texts.y, {.threads = 3}).metric.to_bundle() ==
          metric.to_bundle());
  };
  check(Cdml{.curves = 6, .steps = 10});
  check(Nca{.dimensions = 4, .steps = 10});
  CHECK(Nca{.dimensions = 2, .steps = 0}.fit(texts.sparse, texts.y).metric.to_bundle() ==
        Nca{.dimensions = 2, .steps = 0, .scaling = Scaling::uniform}
            .fit(texts.sparse, texts.y)
            .metric.to_bundle());
  CHECK(Nca{.dimensions = 2, .steps = 0, .scaling = Scaling::standardize}
            .fit(texts.sparse, texts.y)
            .report.count(Warning::Kind::sparse_rows) == 1);
}

TEST_CASE("Learners take sparse rows whose zeros would not fit in memory, or refuse at once") {
  const Texts texts(400);
  const Texts others(200, 2);
  const SparseRows x = spread_out(texts.dense, 300'000);
  const SparseRows queries = spread_out(others.dense, 300'000);
  const Labels& y = texts.y;
  const auto error = [&](const AnyMetric<float>& metric) {
    return error_of(metric, x, y, queries, others.y);
  };
  const double untrained = error(Euclidean<float>(x.cols()));
  const Scaling uniform = Scaling::uniform;
  CHECK(error(Cdml{.curves = 4, .steps = 60, .scaling = uniform}.fit(x, y).metric) < untrained);
  CHECK(error(Nca{.dimensions = 4, .steps = 60, .scaling = uniform}.fit(x, y).metric) < untrained);
  CHECK(error(Rkml{.scaling = uniform}.fit(x, y).metric) < untrained);
  CHECK(error(AdaptiveRkml{.scaling = uniform}.fit(x, y).metric) < untrained);

  CHECK_ERROR(OptionError, Lfda{}.fit(x, y), "300000 columns", "Auto");
  CHECK_ERROR(OptionError, Sdml{}.fit(x, y), "300000 columns", "Auto");
  CHECK_ERROR(OptionError, Whitening{}.fit(x), "300000 columns", "Auto");
  CHECK_ERROR(OptionError, Adapter{}.fit(x, y), "300000 columns", "Auto");
}

TEST_CASE("The ridge regression on sparse rows solves its normal equations") {
  const Texts texts(150);
  const Matrix<float> y = random_matrix<float>(150, 19);
  const Targets targets(y);
  const Matrix<float> w =
      detail::sparse_ridge(*detail::Rows(texts.sparse).sparse(), &targets, 2, 0, 2).transpose();
  const Matrix<float> x_t = texts.dense.transpose();
  const Matrix<float> pull = plain_product<float>(x_t, y.rowwise() - y.colwise().mean());
  const Matrix<float> image =
      plain_product(x_t, plain_product(texts.dense, w)) + 2 * texts.dense.squaredNorm() / 150 * w;
  CHECK((image - pull).norm() < 0.011 * pull.norm());
}

TEST_CASE("Auto learns from sparse rows with each kind of supervision") {
  const Texts texts(600);
  const Texts others(300, 2);
  const auto error = [&](const AnyMetric<float>& metric) {
    return error_of(metric, texts.sparse, texts.y, others.sparse, others.y);
  };
  const double cosine = error(plain_cosine<float>(600));
  const Auto learner{.effort = 0.3};
  const auto [metric, report] = learner.fit(texts.sparse, texts.y);
  CHECK(has_note(report, "inverse document frequency"));
  CHECK(error(metric) < 0.7 * cosine);
  CHECK(same_bits(load<float>(file_of(metric)).embed(others.sparse), metric.embed(others.sparse)));

  const std::vector<double> codes(texts.y.codes().begin(), texts.y.codes().end());
  const HeldOutScore of_targets = score_in(learner.fit(texts.sparse, Targets(codes)).report);
  CHECK(of_targets.learned < of_targets.untrained);
  CHECK(error(learner.fit(texts.sparse, nearby_pairs(texts.y, 6)).metric) < cosine);
  CHECK(error(learner.fit(texts.sparse, nearby_triplets(texts.y)).metric) < cosine);
  CHECK(cross_validate(learner, texts.sparse, texts.y).error < cosine);
}

TEST_CASE("Search among sparse rows is exact, ties included, as they come and go") {
  Texts texts(2500);
  texts.dense.middleRows(100, 50) = texts.dense.topRows(50);
  texts.dense.row(7).setZero();
  texts.dense.row(8) *= 1024;
  texts.sparse = texts.dense.sparseView();
  NeighbourIndex index(Euclidean<float>(600), texts.sparse.topRows(2000));
  index.add(texts.sparse.middleRows(2000, 490));
  index.add(texts.dense.bottomRows(10));
  index.remove(3);
  const auto loaded = load_index<float>(file_of(index)).index;
  const Matrix<float> queries = texts.dense.topRows(40);
  const Matrix<Index> found = index.search(texts.sparse.topRows(40), 12).ids;
  CHECK(index.search(queries, 12).ids == found);
  CHECK(loaded.search(queries, 12).ids == found);
  for (Index i = 0; i < 40; ++i) {
    std::vector<std::pair<float, Index>> order;  // Squares of small integers are exact.
    for (Index j = 0; j < 2500; ++j) {
      if (j != 3)
        order.emplace_back(std::sqrt((texts.dense.row(j) - queries.row(i)).squaredNorm()), j);
    }
    std::ranges::sort(order);
    for (Index n = 0; n < 12 && i != 8; ++n) REQUIRE(found(i, n) == order[n].second);
  }
  CHECK(file_of(index).size() < std::size_t{2500} * 600);
}

TEST_CASE("Evaluation, clustering and duplicates agree for sparse and dense rows") {
  const Texts texts(300);
  const AnyMetric<float> metric = Euclidean<float>(600);
  CHECK(evaluate_retrieval(metric, texts.sparse, texts.y).map ==
        Approx(evaluate_retrieval(metric, texts.dense, texts.y).map).epsilon(1e-3));
  const Pairs pairs = nearby_pairs(texts.y, 3);
  CHECK(evaluate_verification(metric, texts.sparse, pairs).auc() ==
        Approx(evaluate_verification(metric, texts.dense, pairs).auc()));
  const auto close_pairs = pairs_within(metric, texts.sparse, 4.1);
  CHECK(!close_pairs.empty());
  CHECK(close_pairs == pairs_within(metric, texts.dense, 4.1));
  const Clustering<float> found = KMeans{.clusters = 3}.cluster(metric, texts.sparse);
  for (Index i = 0; i < 300; ++i) {
    const float nearest =
        (found.centres.rowwise() - texts.dense.row(i)).rowwise().norm().minCoeff();
    CHECK(found.distances[i] == Approx(nearest).epsilon(1e-4));
  }
}

TEST_CASE("LIBSVM and sparse ARFF files give their non-zeros") {
  const Texts texts(30);
  std::ostringstream libsvm;
  std::ostringstream arff;
  arff << "@relation texts\n";
  for (Index j = 0; j < 600; ++j) arff << "@attribute word" << j << " numeric\n";
  arff << "@attribute class {0,1,2}\n@data\n";
  for (Index i = 0; i < 30; ++i) {
    libsvm << texts.y[i];
    arff << '{';
    for (Index j = 0; j < 600; ++j) {
      if (texts.dense(i, j) == 0 && (i > 0 || j < 599)) continue;
      libsvm << ' ' << j + 1 << ':' << texts.dense(i, j);
      arff << j << ' ' << texts.dense(i, j) << ',';
    }
    libsvm << '\n';
    arff << "600 " << texts.y[i] << "}\n";
  }
  for (const std::string& text : {libsvm.str(), arff.str()}) {
    DataFile file(InputFile::from_bytes(text, "texts"));
    CHECK(file.rows<double>().sparse() != nullptr);
    CHECK(file.labels() == texts.y);
    CHECK(Euclidean<float>(600).embed(file.rows<float>()) == texts.dense);
  }
}

}  // namespace mensura::test
