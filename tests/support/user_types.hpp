#pragma once

#include <mensura/core/concepts.hpp>

// A user's own types, with no more than each concept asks for.

namespace mensura::test {

struct Manhattan {
  using Scalar = float;
  Index inputs;

  [[nodiscard]] Index input_dimension() const { return inputs; }
  [[nodiscard]] static float distance(std::span<const float> a, std::span<const float> b) {
    return (detail::as_row(a) - detail::as_row(b)).cwiseAbs().sum();
  }
};

struct DotProduct {
  using Scalar = float;
  Index inputs;

  [[nodiscard]] Index input_dimension() const { return inputs; }
  [[nodiscard]] static float similarity(std::span<const float> a, std::span<const float> b) {
    return detail::as_row(a).dot(detail::as_row(b));
  }
};

struct FirstColumn {
  using Scalar = float;
  Index inputs;

  [[nodiscard]] Index input_dimension() const { return inputs; }
  [[nodiscard]] static Index output_dimension() { return 1; }
  [[nodiscard]] static Matrix<float> embed(const Matrix<float>& rows) { return rows.leftCols(1); }
  [[nodiscard]] static float distance(std::span<const float> a, std::span<const float> b) {
    return std::abs(a[0] - b[0]);
  }
};

static_assert(Metric<Manhattan> && !EmbeddingMetric<Manhattan>);
static_assert(Similarity<DotProduct> && !Metric<DotProduct>);
static_assert(EmbeddingMetric<FirstColumn>);

}  // namespace mensura::test
