#pragma once

#include <functional>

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

/// Rows that call `on_read` whenever some are read.
struct ObservedRows {
  using Scalar = float;
  const Matrix<float>* x;
  std::function<void(Index)> on_read;

  [[nodiscard]] Index rows() const { return x->rows(); }
  [[nodiscard]] Index cols() const { return x->cols(); }

  void read(Index first, View<float> out) const {
    on_read(out.rows());
    out = x->middleRows(first, out.rows());
  }

  void gather(std::span<const Index> indices, View<float> out) const {
    on_read(out.rows());
    for (Index i = 0; i < out.rows(); ++i) out.row(i) = x->row(indices[i]);
  }
};

static_assert(Metric<Manhattan> && !EmbeddingMetric<Manhattan>);
static_assert(Similarity<DotProduct> && !Metric<DotProduct>);
static_assert(EmbeddingMetric<FirstColumn>);

}  // namespace mensura::test
