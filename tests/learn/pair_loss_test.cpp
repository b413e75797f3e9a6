#include <mensura/mensura.hpp>

#include "learners/auto.hpp"
#include "support/helpers.hpp"

namespace mensura::test {

TEST_CASE("A user's loss gets its slope, also at 0 and in float") {
  const AnyPairLoss contrastive = [](double d, bool similar) {
    return similar ? d : std::pow(3 - std::sqrt(d), 2);
  };
  const AnyPairLoss coarse = [](double d, bool /*similar*/) {
    return std::log1p(static_cast<float>(d));
  };
  for (const double d : {1e-3, 0.5, 4.0, 1e6}) {
    CHECK(contrastive.at(d, false).slope == Approx(1 - 3 / std::sqrt(d)).epsilon(1e-6));
    CHECK(coarse.at(d, true).slope == Approx(1 / (1 + d)).epsilon(1e-3));
  }
  CHECK(contrastive.at(0, true).slope == Approx(1));
  CHECK(contrastive.at(0, false).value == 9);
  STATIC_REQUIRE(!PairLoss<double (*)(double)>);
}

TEST_CASE("Cdml learns from a user's squared hinge what it learns from its own") {
  const Sample<double> data = blobs<double>(90, 4, 3, 2, 2);
  const auto hinge = [](double d, bool similar) {
    return std::pow(std::max(0.0, similar ? d - 2 : 8 - d), 2);
  };
  const auto check = [&](const auto& supervision) {
    const auto [own, report] =
        Cdml{.curves = 6, .steps = 40, .pair_loss = hinge}.fit(data.x, supervision);
    const auto built_in = Cdml{.curves = 6, .loss = Cdml::Loss::squared_hinge, .steps = 40}
                              .fit(data.x, supervision)
                              .metric;
    CHECK(relative_error(own.embed(data.x), built_in.embed(data.x)) < 1e-4);
    CHECK(report.last_loss < report.first_loss);
  };
  check(data.y);
  check(nearby_pairs(data.y, 4));
  check(nearby_triplets(data.y));
}

TEST_CASE("A loss that cannot be used is refused") {
  const Sample<float> data = blobs<float>(60, 3, 2, 2, 2);
  const auto bad = [](double d, bool similar) { return similar ? d : std::sqrt(-1 - d); };
  CHECK_ERROR(OptionError, Cdml{.pair_loss = bad}.fit(data.x, data.y), "pair_loss", "NaN",
              "dissimilar");
  CHECK_ERROR(OptionError, Mmc{.pair_loss = bad}.fit(data.x, data.y), "pair_loss", "NaN");
  const auto step = [](double d, bool similar) { return (d < 1) == similar ? 0.0 : 1.0; };
  CHECK_ERROR(OptionError, Cdml{.pair_loss = step}, "no slope");
  const Cdml twice{.loss = Cdml::Loss::neighbourhood, .pair_loss = bad};
  CHECK_ERROR(OptionError, twice.fit(data.x, data.y), "both set");
  const Itml with_margins{.margins = Margins{}, .pair_loss = bad};
  CHECK_ERROR(OptionError, with_margins.fit(data.x, data.y), "both set");
}

}  // namespace mensura::test
