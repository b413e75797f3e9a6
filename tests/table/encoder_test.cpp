#include <sstream>

#include <mensura/mensura.hpp>

#include "learners/all.hpp"
#include "support/helpers.hpp"
#include "table/dates.hpp"
#include "table/durations.hpp"

namespace mensura::test {
namespace {

template <std::invocable<Index> Cell>
DataFrame one_column(Index rows, const Cell& cell, const std::string& name = "a") {
  std::vector<Value> cells;
  std::vector<Index> other;
  for (Index i = 0; i < rows; ++i) {
    cells.emplace_back(cell(i));
    other.push_back(i % 2);
  }
  return DataFrame().add(name, cells).add("other", other);
}

template <std::invocable<Index> Cell>
ColumnType found_type(const Cell& cell, const std::string& name = "a") {
  return TableEncoder::fit(one_column(120, cell, name)).encoder.columns()[0].type;
}

double gap_between(const TableEncoder& encoder, const Value& a, const Value& b) {
  return (encoder.encode<double>({{"a", a}, {"other", 0}}) -
          encoder.encode<double>({{"a", b}, {"other", 0}}))
      .norm();
}

/// The class follows `colour` and `size`, and nothing else.
struct Customers {
  DataFrame table;
  Labels labels;

  explicit Customers(Index rows, std::uint64_t seed = 1) {
    detail::Random random(seed);
    std::vector<Record> records;
    for (Index i = 0; i < rows; ++i) {
      const Index colour = random.below(3);
      const double size = random.normal();
      labels.push_back((colour == 0) == (size > 0) ? "yes" : "no");
      records.push_back(
          {{"id", detail::concat("c-", seed, '-', i)},
           {"colour", std::array{"red", "green", "<blue>"}[colour]},
           {"size", std::exp(size)},
           {"city", detail::concat("city ", random.below(12))},
           {"joined", detail::concat(2000 + random.below(20), "-03-1", random.below(10))},
           {"income", i % 10 == 0 ? Value() : 1000 * random.normal()}});
    }
    table = DataFrame::from_records(records);
  }
};

}  // namespace

TEST_CASE("A column's type is found from its cells, and not from its name") {
  using detail::concat;
  using enum ColumnType;
  CHECK(found_type([](Index i) { return std::sin(i); }) == number);
  CHECK(found_type([](Index i) { return i * i; }) == number);
  CHECK(found_type([](Index i) { return i % 3 == 0 ? "NA" : concat(i % 7); }) == number);
  CHECK(found_type([](Index i) { return concat('$', i + 1, ",250.50"); }) == number);
  CHECK(found_type([](Index i) { return concat(i % 40, ".5%"); }) == number);
  CHECK(found_type([](Index i) { return concat(i % 40, ".5 bhp"); }) == number);
  CHECK(found_type([](Index i) { return concat(i % 9, " days 03:", 10 + i % 40, ":00"); }) ==
        number);
  CHECK(found_type([](Index i) { return concat(i % 2 == 0 ? "Dec-" : "Mar-", 10 + i % 9); }) ==
        date);
  CHECK(found_type([](Index i) { return i % 5; }, "acid") == number);
  CHECK(found_type([](Index i) { return i % 5; }, "StoreID") == number);
  CHECK(found_type([](Index i) { return concat('k', i % 5); }) == category);
  CHECK(found_type([](Index i) { return concat("3.", i % 12); }) == category);
  CHECK(found_type([](Index i) { return concat(i % 3, i % 2 == 0 ? ".0" : ""); }) == number);
  CHECK(found_type([](Index i) { return i % 4 == 0 ? "5+" : concat(i % 4); }) == category);
  CHECK(found_type([](Index i) { return i % 2 == 0 ? "n" : "f"; }) == category);
  CHECK(found_type([](Index i) { return i % 3 == 0 ? "Yes" : "no"; }) == boolean);
  CHECK(found_type([](Index i) { return i % 3 == 0; }) == boolean);
  CHECK(found_type([](Index i) { return concat(i % 28 + 1, ".12.2026"); }) == date);
  CHECK(found_type([](Index i) { return concat(i % 24, ":30"); }) == time);
  CHECK(found_type([](Index i) { return 1000 + i; }) == id);
  CHECK(found_type([](Index i) { return i * i * 7; }, "order_id") == number);
  CHECK(found_type([](Index i) { return concat("A-", i); }) == id);
  CHECK(found_type([](Index i) { return concat("it came ", i, " days late"); }) == text);
}

TEST_CASE("Durations are read as programs and people write them") {
  constexpr double day = 86400;
  for (const auto& [text, seconds] :
       std::map<std::string, double>{{"1h 30m", 5400},
                                     {"1H 30M", 5400},
                                     {"37:15:00", 134'100},
                                     {"P1DT2H", 93'600},
                                     {"-PT1H30M", -5400},
                                     {"-1 days +23:00:00", -3600},
                                     {"P-1DT23H0M0S", -3600},
                                     {"-1 months -2 days -01:00:00", -32 * day - 3600},
                                     {"1y 2m", 425.2425 * day}}) {
    CAPTURE(text);
    CHECK(detail::parse_duration(text).value_or(0) == Approx(seconds));
  }
  for (const char* const text : {"12M", "2 cats", "1h-2h", "5"})
    CHECK(!detail::parse_duration(text));
}

TEST_CASE("Letter case tells apart only the units that differ by it") {
  const auto encoder_of = [](const char* unit) {
    return TableEncoder::fit(one_column(60, [&](Index i) { return detail::concat(i % 30, unit); }))
        .encoder;
  };
  CHECK(encoder_of(" kg").encode(Record{{"other", 1}, {"a", "5 KG"}}) ==
        encoder_of(" kg").encode(Record{{"other", 1}, {"a", 5}}));
  CHECK_ERROR(DataError, encoder_of(" mW").encode(Record{{"other", 1}, {"a", "5 MW"}}),
              "not in mW");
  CHECK_ERROR(DataError, encoder_of(" GB").encode(Record{{"other", 1}, {"a", "5 Gb"}}),
              "not in GB");
}

TEST_CASE("The user's types and gaps overrule what is found") {
  const DataFrame table = one_column(120, [](Index i) { return i % 10 == 0 ? -9999 : i % 4; });
  const auto columns = [&](const EncoderOptions& options) {
    return TableEncoder::fit(table, options).encoder.columns()[0];
  };
  CHECK(columns({}).width == 1);
  CHECK(columns({.missing = {"-9999.0"}}).width == 2);
  CHECK(columns({.types = {{"a", ColumnType::category}}}).width == 5);
  CHECK(columns({.types = {{"a", ColumnType::id}}}).width == 0);
  CHECK(mentions(TableEncoder::fit(table, {.types = {{"b", ColumnType::id}}}).report.warnings,
                 "no column \"b\""));
  CHECK_ERROR(DataError, columns({.types = {{"a", ColumnType::date}}}), "row 0", "is not a date");
  CHECK_ERROR(OptionError, columns({.max_width = 1}), "max_width");
}

TEST_CASE("Dates and times are read in their usual forms") {
  const auto days = [](std::string_view text, bool day_first = false) {
    return detail::InstantParser::parse(text, day_first).value_or(detail::Instant{-1e9}).days;
  };
  constexpr double christmas = 20812;  // By GNU date.
  for (const char* const text :
       {"2026-12-25", "2026/12/25", "12/25/2026", "12/25/26", "25 Dec 2026", "25-DEC-26",
        "December 25, 2026", "Fri, 25th Dec. 2026", "2026\u5E7412\u670825\u65E5"})
    CHECK(days(text) == christmas);
  CHECK(days("25.12.2026", true) == christmas);
  CHECK(days("2026-12") == christmas - 24);
  for (const char* const text :
       {"2026-12-25T18:00:00.25Z", "2026-12-25 18:00+01:00", "12/25/2026 6:00 PM",
        "2026-12-25T18:00:00,5", "20261225T1800", "20261225T180000Z", "2026-12-25t18:00:00z",
        "2026-12-25 18:00:00 GMT", "Dec 25, 2026 at 6:00\u202Fp.m."})
    CHECK(days(text) == christmas + 0.75);
  CHECK(days("04 Sept 2026") == christmas - 112);
  CHECK(days("12:00 am") == 0);
  CHECK(days("1969-12-31") == -1);
  for (const char* const text : {"", "may", "2026-02-30", "1.2.10", "10-20", "25:61", "1 2 2026",
                                 "2026-12-25 soon", "99999-1-1"})
    CHECK(days(text) == -1e9);

  const auto fit_dates = [](Index first_field) {
    return TableEncoder::fit(one_column(120, [&](Index i) {
      return detail::concat(1 + i % first_field, "/", 1 + i % 11, "/2026");
    }));
  };
  CHECK_ERROR(DataError, fit_dates(12), "month first", "day_first option");
  const auto [encoder, report] = fit_dates(28);
  CHECK(report.warnings.empty());
  CHECK(gap_between(encoder, "03/04/2026", "2026-04-03") == 0);

  const TableEncoder clock = TableEncoder::fit(one_column(120, [](Index i) {
                               return detail::concat(i % 24, ":00");
                             })).encoder;
  const Matrix<double> late = clock.encode<double>({{"a", "23:59"}, {"other", 0}});
  CHECK((late - clock.encode<double>({{"a", "0:00"}, {"other", 0}})).middleCols(1, 2).norm() <
        0.01);
}

TEST_CASE("Numbers keep their order, lose their unit, and have bounded outliers") {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Matrix<double> x = random_matrix<double>(200, 1, seed);
    if (seed % 2 == 0) x = x.array().exp();
    if (seed % 3 == 0) x = x.cwiseMax(1.5);
    x(0) = seed % 4 == 0 ? -1e300 : x(0);
    std::sort(x.data(), x.data() + x.size());
    const Matrix<double> z = TableEncoder::fit(DataFrame(x)).encoder.encode(x);
    CHECK(std::is_sorted(z.data(), z.data() + z.size()));
    CHECK(z.mean() == Approx(0).margin(1e-9));
    CHECK(z.squaredNorm() / 200 < 1 + 1e-9);
    CHECK(z(199) - z(0) < 8 + 1e-9);
    CHECK((z(199) - z(0) == Approx(8) || z.squaredNorm() / 200 == Approx(1)));
    const Matrix<double> moved = x.array() * 1e-3 + 7;
    CHECK(relative_error(TableEncoder::fit(DataFrame(moved)).encoder.encode(moved), z) < 1e-8);
  }

  // The formula, where the quantiles hold every value, so that ranks are evenly spaced.
  const auto standardized = [](const Vector<double>& v) -> Vector<double> {
    return v / std::sqrt(v.squaredNorm() / 33);
  };
  const auto clipped = [&](const Vector<double>& u) {
    return standardized(u.unaryExpr([](double v) { return v / std::sqrt(1 + v * v / 9); }));
  };
  const auto encoded = [](const Vector<double>& v) {
    return TableEncoder::fit(DataFrame(v)).encoder.encode(v);
  };
  const Vector<double> light = Vector<double>::LinSpaced(33, -8, 8);
  CHECK(relative_error(encoded(light), Matrix<double>(clipped(standardized(light) / 2))) < 1e-12);
  Vector<double> heavy = light;
  heavy[0] = -100;
  heavy[32] = 100;
  const Matrix<double> expected = standardized(clipped(heavy / (8 / 1.349)) + standardized(light));
  CHECK(relative_error(encoded(heavy), expected) < 1e-12);
}

TEST_CASE("A gap is the median, and has an indicator if training had some") {
  const TableEncoder with = TableEncoder::fit(one_column(120, [](Index i) {
                              return i % 4 == 3 ? Value() : i % 4;
                            })).encoder;
  CHECK(gap_between(with, {}, 1) == Approx(std::sqrt(2)));
  CHECK(gap_between(with, "?", std::nan("")) == 0);
  const TableEncoder without =
      TableEncoder::fit(one_column(120, [](Index i) { return i % 3; })).encoder;
  CHECK(gap_between(without, {}, 1) == 0);
  CHECK(without.unseen_values(one_column(9, [](Index i) { return i < 4 ? Value() : 1; }))
            .at(0)
            .count == 4);
}

TEST_CASE("Categories are equally far apart, in a bounded width") {
  const auto fit_of = [](Index categories, Index rare) {
    return TableEncoder::fit(one_column(4 * categories + 100 + rare,
                                        [&](Index i) {
                                          return detail::concat(i < rare ? 'r' : 'k',
                                                                i < rare ? i : i % categories);
                                        }))
        .encoder;
  };
  for (const Index count : {2, 3, 64}) {
    const TableEncoder encoder = fit_of(count, 0);
    CHECK(gap_between(encoder, "k0", "k1") == Approx(std::sqrt(2)));
    CHECK(gap_between(encoder, "new", "k0") ==
          Approx(gap_between(encoder, "new", "k1")).margin(0.44));
    CHECK(gap_between(encoder, "new", "new") == 0);
    CHECK(gap_between(encoder, "new", "newer") > 0);
    CHECK(encoder.unseen_values(one_column(5, [](Index i) { return i < 2 ? "new" : "k0"; }))
              .at(0)
              .count == 2);
  }
  const TableEncoder pooled = fit_of(3, 5);
  CHECK(pooled.columns()[0].width == 4);
  CHECK(gap_between(pooled, "r0", "r1") == Approx(0.35).margin(0.3));
  CHECK(gap_between(pooled, "r0", "new") == Approx(0.35).margin(0.3));

  const TableEncoder many = fit_of(1000, 0);
  CHECK(many.columns()[0].width == 64);
  for (Index i = 1; i < 1000; ++i)
    REQUIRE(gap_between(many, detail::concat('k', i), detail::concat('k', i - 1)) ==
            Approx(std::sqrt(2)).margin(0.65));

  const DataFrame codes = one_column(120, [](Index i) {
    return std::array{"007", "7", "0123", "12345678901234567", "12345678901234568"}[i % 5];
  });
  const TableEncoder by_code =
      TableEncoder::fit(codes, {.types = {{"a", ColumnType::category}}}).encoder;
  CHECK(by_code.columns()[0].width == 5);
  CHECK(gap_between(by_code, "7.0", 7) == 0);
  CHECK(gap_between(by_code, "0123", 123) == 0);
}

TEST_CASE("A stray word among numbers or dates is refused by its place") {
  const auto table_with = [](const Value& stray) {
    return one_column(120, [&](Index i) { return i == 17 ? stray : Value(i % 9); });
  };
  CHECK_ERROR(DataError, TableEncoder::fit(table_with("1O")), "row 17", "column \"a\"", "\"1O\"");
  CHECK_ERROR(DataError, TableEncoder::fit(table_with(HUGE_VAL)), "row 17", "finite");
  CHECK_ERROR(DataError, TableEncoder::fit(table_with("x").select(std::vector<Index>{3, 4, 5, 17})),
              "row 17");
  CHECK_ERROR(
      DataError,
      TableEncoder::fit(one_column(120, [](Index i) { return i % 3 > 0 ? Value("unknown") : i; })),
      "\"unknown\"", "missing option");
  CHECK_ERROR(
      DataError,
      TableEncoder::fit(one_column(120, [](Index i) { return i == 5 ? "soon" : "2026-01-02"; })),
      "row 5", "date");

  const TableEncoder encoder = TableEncoder::fit(table_with(1)).encoder;
  CHECK_ERROR(DataError, encoder.encode(table_with("x")), "row 17");
  CHECK_ERROR(DataError, encoder.encode({{"a", "x"}, {"other", 1}}), "record", "\"x\"");
  CHECK_ERROR(DataError, encoder.encode({{"A", 1}, {"other", 1}}), "no value for \"a\"");
  CHECK_ERROR(DataError, encoder.encode(DataFrame().add("other", {1, 2})), "no column \"a\"");
  CHECK_ERROR(DataError, encoder.encode(Matrix<float>::Zero(2, 3)), "3 columns");
  CHECK_ERROR(DataError, TableEncoder::fit(DataFrame()), "no rows");
  CHECK_ERROR(DataError, TableEncoder::fit(DataFrame().add("a", {"x", "x"})), "constant");
  CHECK_ERROR(DataError, DataFrame().add("a", {1}).add("b", {1, 2}), "lengths");
}

TEST_CASE("Only a column that gives the answer away is warned of") {
  // Sorted by class, which must not make every column look like it.
  const Matrix<double> noise = random_matrix<double>(300, 2);
  std::vector<Record> records;
  Labels labels;
  std::vector<double> targets;
  for (Index i = 0; i < 300; ++i) {
    const Index c = i / 100;
    labels.push_back(c);
    targets.push_back(noise(i, 1));
    records.push_back({{"code", detail::concat('k', c, i % 2)},
                       {"score", c + 0.01 * noise(i, 0)},
                       {"good", 4.0 * c + noise(i, 0)},
                       {"flag", i % 2},
                       {"shop", detail::concat('s', i % 7)},
                       {"price", std::exp(noise(i, 1))}});
  }
  const DataFrame table = DataFrame::from_records(records);
  const std::vector<Warning> of_labels = TableEncoder::fit(table, labels).report.warnings;
  CHECK((of_labels.size() == 2 && mentions(of_labels, "\"code\" alone") &&
         mentions(of_labels, "\"score\" alone")));
  const std::vector<Warning> of_targets =
      TableEncoder::fit(table, Targets(targets)).report.warnings;
  CHECK((of_targets.size() == 1 && mentions(of_targets, "\"price\" alone")));
}

TEST_CASE("A raw table goes in, and its model is saved with its encoder and vote") {
  const Customers known(400);
  const Customers fresh(300, 2);
  const auto [encoder, metric, report] = fit_table(Auto{.effort = 0.2}, known.table, known.labels);
  CHECK(mentions(report.warnings, "\"id\" looks like an id"));

  std::stringstream stream;
  save(metric, stream, {.encoder = encoder, .vote = report.vote});
  CHECK_ERROR(FileError, load<float>(InputFile::from_bytes(stream.str(), "m.npz")),
              "load_with_metadata");
  const auto model = load_with_metadata<float>(stream);
  CHECK(model.format_version == 4);
  CHECK(model.metadata.vote == report.vote);
  const TableEncoder loaded =
      model.metadata.encoder.value_or(TableEncoder::fit(fresh.table).encoder);
  CHECK(same_bits(model.metric.embed(loaded.encode(fresh.table)),
                  metric.embed(encoder.encode(fresh.table))));

  const KnnClassifier classifier(metric, encoder.encode(known.table), known.labels,
                                 report.vote.value_or(Vote{}));
  CHECK(error_rate(classifier.predict(encoder.encode(fresh.table)), fresh.labels) < 0.05);

  const Explanation overall = explain(metric, encoder.encode(known.table), encoder);
  CHECK(std::set{overall.shares[0].column, overall.shares[1].column} ==
        std::set<std::string>{"colour", "size"});
  CHECK(overall.shares[0].share + overall.shares[1].share > 0.85);
}

TEST_CASE("Each fold has an encoder of its own training rows") {
  const Customers data(150);
  const std::vector<Split> splits = interleaved_folds(150, 3);
  const CrossValidation result = cross_validate(ScaledEuclidean{}, data.table, data.labels, splits);
  for (std::size_t f = 0; f < splits.size(); ++f) {
    const DataFrame train = data.table.select(splits[f].train);
    const TableEncoder encoder = TableEncoder::fit(train).encoder;
    const KnnClassifier plain(Euclidean<float>(encoder.output_dimension()), encoder.encode(train),
                              data.labels.select(splits[f].train));
    CHECK(result.fold_errors[f] ==
          error_rate(plain.predict(encoder.encode(data.table.select(splits[f].test))),
                     data.labels.select(splits[f].test)));
  }
}

TEST_CASE("An encoder whose arrays do not agree is refused") {
  const Bundle good = TableEncoder::fit(Customers(120).table).encoder.to_bundle();
  const Matrix<double> layout = good.numbers<double>("layout");
  for (const double value : {-1.0, 1e18, 5000.0}) {
    for (Index n = 0; n < layout.size(); ++n) {
      Matrix<double> changed = layout;
      changed(n) = value;
      Bundle bad = good;
      bad.set_matrix("layout", changed);
      REQUIRE_THROWS_AS(TableEncoder::from_bundle(bad), DataError);
    }
  }
}

}  // namespace mensura::test
