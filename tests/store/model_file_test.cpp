#include <sstream>

#include <mensura/read/data_file.hpp>
#include <mensura/store/model_file.hpp>

#include "instances/store.hpp"
#include "support/helpers.hpp"
#include "support/tables.hpp"
#include "support/user_types.hpp"

namespace mensura::test {
namespace {

Mahalanobis<float> small_model() { return Mahalanobis<float>::from_factor(Matrix<float>{{1, 2}}); }

AnyMetric<float> load_bytes(const std::string& bytes) {
  std::istringstream in(bytes);
  return load<float>(in);
}

}  // namespace

TEST_CASE("CRC-32 gives the standard check value") {
  CHECK(detail::crc32("123456789") == 0xCBF43926U);
  const std::string_view text = "The quick brown fox jumps over the lazy dog";
  for (std::size_t cut = 0; cut <= text.size(); ++cut) {
    const std::uint32_t head = detail::crc32(text.substr(0, cut));
    CHECK(detail::crc32(text.substr(cut), head) == 0x414FA339U);
    CHECK(detail::crc32_joined(head, detail::crc32(text.substr(cut)), text.size() - cut) ==
          0x414FA339U);
  }
}

TEST_CASE("A model file keeps its metadata, and loads in either precision") {
  const TemporaryFolder folder;
  const Metadata metadata{{"größe 😀", "not \xFF UTF-8"},
                          {{"trained on", "letters"}, {"empty", ""}}};
  save(small_model(), folder / "m.npz", metadata);
  const ModelFile<double> file = load_with_metadata<double>(folder / "m.npz");
  CHECK(file.metadata == metadata);
  CHECK_FALSE(file.saved_in_double);
  REQUIRE(file.metric.get_if<Mahalanobis<double>>() != nullptr);
  CHECK(file.metric.get_if<Mahalanobis<double>>()->factor() == Matrix<double>{{1, 2}});
  CHECK_ERROR(DataError, save(small_model(), folder / "m.npz", {.columns = {"one"}}),
              "metadata.columns");
  CHECK_ERROR(DataError, save(AnyMetric<float>(FirstColumn{2}), folder / "m.npz"),
              "cannot be saved");
}

// Never make these files again: they stand for the models that users have. Their distances were
// computed from the arrays with NumPy, by the formulas in docs/files.md.
TEMPLATE_TEST_CASE("Files of format version 1 load, and give the same distances", "", float,
                   double) {
  const std::filesystem::path folder = MENSURA_FIXTURES "/format-1";
  const DataFile table(folder / "distances.csv");
  const Labels files = table.labels("label");
  const Matrix<TestType> cases = table.numbers<TestType>(table.feature_columns());
  CHECK(files.class_count() == 11);
  for (Index i = 0; i < cases.rows(); ++i) {
    CAPTURE(files[i]);
    const auto file = load_with_metadata<TestType>(folder / files[i]);
    CHECK(file.metadata.columns == std::vector<std::string>{"a", "b", "ç"});
    CHECK(file.metric.distance(cases.row(i).head(3), cases.row(i).segment(3, 3)) ==
          Approx(cases(i, 6)).epsilon(tolerance<TestType>(1e-3, 1e-8)));
  }
}

TEMPLATE_TEST_CASE("Files of format version 2 load, and give the same distances", "", float,
                   double) {
  const std::filesystem::path folder = MENSURA_FIXTURES "/format-2";
  const auto about = [](double value) {
    return Approx(value).epsilon(tolerance<TestType>(1e-3, 1e-8));
  };
  const auto [metric, metadata, version, in_double] =
      load_with_metadata<TestType>(folder / "auto.npz");
  DataFile table(folder / "table.csv");
  table.match(metadata, metric.input_dimension());
  const Matrix<TestType> x = select_rows(table.rows<TestType>(), detail::first_indices(7));
  Index i = 0;
  for (const double distance : {1.58442721946, 0.218952266804, 1.72457898966, 1.62755383354,
                                0.178467835563, 1.71294131205}) {
    CHECK(metric.distance(x.row(i), x.row(i + 1)) == about(distance));
    ++i;
  }
  CHECK(metadata.vote.value_or(Vote{}).temperature.value_or(0) == about(0.0333063931812));
  using Row = std::array<TestType, 2>;
  CHECK(load<TestType>(folder / "robust.npz").distance(Row{1, 50}, Row{12, 9000}) ==
        about(2.17907503227));
  const AnyMetric<TestType> two_sided = load<TestType>(folder / "two-sided.npz");
  const std::array<TestType, 3> row{1, 2, 3};
  CHECK(two_sided.embed_queries(row)(1) == about(0.289309565967));
  CHECK(two_sided.embed(row)(1) == about(2 / std::sqrt(14)));
}

TEST_CASE("Files of format version 3 load, and give an unknown category the same outputs") {
  const Metadata metadata =
      load_with_metadata<double>(MENSURA_FIXTURES "/format-3/cities.npz").metadata;
  CHECK(metadata.note("unlabelled") == "-1\n");
  REQUIRE(metadata.encoder);
  if (!metadata.encoder) return;
  CHECK(relative_error(metadata.encoder->encode<double>(Record{{"city", "Lima"}, {"size", 2}})
                           .leftCols(3)
                           .eval(),
                       Matrix<double>{{0.091231969, -0.058853444, 0.003044596}}) < 1e-7);
}

TEST_CASE("An encoder is carried as it is, and a damaged one is refused when it is used") {
  Bundle arrays = detail::decode_model_archive(MENSURA_FIXTURES "/format-3/cities.npz");
  arrays.set_text("encoder.names", "no list");
  arrays.set_integer("encoder.unknown", 7);
  const auto file =
      load_with_metadata<double>(InputFile::from_bytes(detail::encode_npz(arrays), "damaged.npz"));
  CHECK(detail::model_bundle(file.metric, {}).part("encoder") == arrays.part("encoder"));
  CHECK_ERROR(FileError, file.metadata.encoder->columns(), "damaged.npz", "names");

  const auto load_encoder = [] {
    return load_with_metadata<double>(MENSURA_FIXTURES "/format-3/cities.npz").metadata.encoder;
  };
  const auto& kept = load_encoder().value();
  CHECK(Metadata{.encoder = kept}.encoder == load_encoder());
  CHECK_ERROR(DataError, detail::model_bundle(Euclidean<float>(99), {.encoder = kept}), "encoder");
}

TEST_CASE("Every cut and every flipped bit of a model file is refused, or changes nothing") {
  const std::string bytes = detail::encode_npz(detail::model_bundle(small_model(), {}));
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    REQUIRE_THROWS_AS(load_bytes(bytes.substr(0, at)), FileError);
    std::string flipped = bytes;
    flipped[at] = static_cast<char>(static_cast<unsigned char>(flipped[at]) ^ 1U << at % 8);
    try {  // Zip has fields that mean nothing here, such as the date.
      const Bundle loaded = load_bytes(flipped).to_bundle();
      REQUIRE(loaded == small_model().to_bundle());
    } catch (const FileError&) {  // NOLINT(bugprone-empty-catch)
    }
  }
}

TEST_CASE("A sound archive that is no sound model is refused") {
  Bundle bundle = small_model().to_bundle();
  const auto load_it = [&] { return load_bytes(detail::encode_npz(bundle)); };
  CHECK_ERROR(FileError, load_it(), "no model file");
  bundle.set_integer("format_version", 5);
  CHECK_ERROR(FileError, load_it(), "format version 5", "newer");
  bundle.set_integer("format_version", 1);
  bundle.set("factor", {{Index{1} << 30, Index{1} << 30}, std::vector<float>{1}});
  CHECK_ERROR(FileError, load_it(), "factor", "claims");
  bundle.set_matrix("factor", Matrix<float>{{1, 2, 3}});
  CHECK_ERROR(FileError, load_it(), "factor", "3 columns");
  bundle.set_matrix("factor", Matrix<float>{{1, std::nanf("")}});
  CHECK_ERROR(FileError, load_it(), "factor", "NaN");
  bundle.set_text("kind", "hyperbolic");
  CHECK_ERROR(FileError, load_it(), "hyperbolic");
}

TEST_CASE("A model is not loaded in a precision that would blur its rows") {
  const auto as_float = [](double centre, double scale) {
    std::stringstream stream;
    save(Euclidean(Scaler<double>(RowVector<double>{{0, centre}}, RowVector<double>{{1, scale}})),
         stream);
    return load<float>(stream);
  };
  CHECK_ERROR(FileError, as_float(1e9, 0.01), "column 1", "double");
  CHECK_ERROR(FileError, as_float(1e9, 1), "column 1", "double");
  CHECK_ERROR(FileError, as_float(0, 1e-50), "column 1", "double");
  CHECK(as_float(1e9, 1e-7).distance(std::vector{0.F, 1e9F}, std::vector{0.F, 1.01e9F}) ==
        Approx(1));
  std::stringstream stream;
  save(Mahalanobis<double>::from_factor(Matrix<double>{{1e-60, 0}}), stream);
  CHECK_ERROR(FileError, load<float>(stream), "factor", "double");
}

TEST_CASE("What is no model is refused from its first bytes") {
  struct Endless : std::streambuf {
    std::streamsize given = 0;

   protected:
    std::streamsize xsgetn(char* out, std::streamsize count) override {
      given += count;
      return given > 1 << 24 ? 0 : std::fill_n(out, count, 'x') - out;
    }
  } endless;
  std::istream in(&endless);
  CHECK_ERROR(FileError, load<float>(in), "not a model file");
  CHECK(endless.given <= 1 << 16);
}

}  // namespace mensura::test
