#pragma once

#include <cmath>
#include <string_view>

#include <mensura/core/parallel.hpp>
#include <mensura/core/rows.hpp>
#include <mensura/core/scratch.hpp>
#include <mensura/numeric/product.hpp>

namespace mensura::detail {

/// Where a block of rows came from.
struct Place {
  std::string_view name;
  Index first_row;
  std::span<const Index> listed{};  ///< Instead, for rows that are not consecutive.
  bool are_queries = false;

  [[nodiscard]] Index row(Index i) const { return listed.empty() ? first_row + i : listed[i]; }
};

template <Real S>
void check_no_overflow(const View<S>& embedded, Place place) {
  for (Index i = 0; i < embedded.rows(); ++i) {
    if (all_finite<S>(row_span(embedded, i))) continue;
    fail<DataError>(place.name, ": row ", place.row(i),
                    " is so large that its embedding overflows");
  }
}

/// The one door to a model's private `map_block(rows, out, place)`, which may overwrite `rows`.
struct BlockMapper {
  template <class M, class S = typename M::Scalar>
  static void map(const M& model, View<S> rows, View<S> out, Place place) {
    if constexpr (requires { model.map_block(rows, out, place); }) {
      model.map_block(rows, out, place);
    } else {  // A user's own type.
      const Matrix<S> embedded = model.embed(Matrix<S>(rows));
      if (embedded.rows() != out.rows() || embedded.cols() != out.cols()) {
        fail<DataError>("embed returned ", embedded.rows(), " x ", embedded.cols(), " values, not ",
                        out.rows(), " x ", out.cols());
      }
      out = embedded;
    }
  }
};

template <Real S>
S checked_similarity(S value) {
  if (!is_finite(value)) fail<DataError>("the rows are so large that their similarity overflows");
  return value;
}

/// The door to a similarity that does its per-row work once, in a private `prepare(rows, threads)`,
/// and then compares the results by `prepared_similarity(a, b)`.
struct Preparer {
  template <class M>
  static auto prepare(const M& model, const Rows<typename M::Scalar>& rows, const Workers& workers)
      -> decltype(model.prepare(rows, workers)) {
    return model.prepare(rows, workers);
  }

  template <class M, class S>
  static S similarity(const M& model, std::span<const S> a, std::span<const S> b) {
    return model.prepared_similarity(a, b);
  }

  /// Both steps, for two raw rows.
  template <class M, class A, class B, class S = typename M::Scalar>
  static S compare(const M& model, const A& a, const B& b) {
    const Matrix<S> x = model.prepare(Rows<S>::single(a, model.input_dimension(), "a"), 1);
    const Matrix<S> y = model.prepare(Rows<S>::single(b, model.input_dimension(), "b"), 1);
    return checked_similarity(model.prepared_similarity(row_span(x, 0), row_span(y, 0)));
  }
};

/// Embeds the rows from `first` on into `out`, on this thread.
template <EmbeddingMetric M, class S = typename M::Scalar>
void embed_block(const M& model, const Rows<S>& rows, Index first, View<S> out) {
  Scratch<S> block(out.rows(), rows.cols());
  rows.read(first, *block);
  BlockMapper::map(model, *block, out, {rows.name(), first, {}, rows.are_queries()});
  check_no_overflow<S>(out, {rows.name(), first});
}

/// The same on the workers.
template <EmbeddingMetric M, class S = typename M::Scalar>
void embed_rows(const M& model, const Rows<S>& rows, View<S> out, const Workers& workers,
                Index first = 0) {
  for_each_block(out.rows(), rows_per_block, workers, [&](Block block) {
    embed_block(model, rows, first + block.first, out.middleRows(block.first, block.size));
  });
}

template <EmbeddingMetric M, class S = typename M::Scalar>
Matrix<S> embed_rows(const M& model, const Rows<S>& rows, const Workers& workers) {
  check_matrix_fits<S>(rows.rows(), model.output_dimension(), "the embeddings");
  Matrix<S> out(rows.rows(), model.output_dimension());
  embed_rows(model, rows, out, workers);
  return out;
}

/// Whether a sum of squares has neither overflowed nor come near underflow.
template <Real S>
bool holds_its_digits(S squared) {
  return squared > std::numeric_limits<S>::min() / epsilon<S> && is_finite(squared);
}

/// |a - b| for rows whose squares may overflow or underflow.
template <Real S>
S row_distance(std::span<const S> a, std::span<const S> b) {
  const S squared = squared_distance(a, b);
  if (holds_its_digits(squared)) return std::sqrt(squared);
  S size = 0;
  for (std::size_t j = 0; j < a.size(); ++j) size = std::max(size, std::abs(a[j] - b[j]));
  if (size == 0 || !is_finite(size)) return size;
  double sum = 0;
  for (std::size_t j = 0; j < a.size(); ++j) sum += square((a[j] - b[j]) / size);
  return size * static_cast<S>(std::sqrt(sum));
}

/// What every model offers, given its `map_block` and its two dimensions.
///
/// Each member throws DataError for a row of the wrong length or with a NaN or an infinity.
template <class Model, Real S>
class Embedding {
 public:
  using Scalar = S;

  /// Maps n x inputs rows, or one vector, to n x outputs.
  template <InputOf<S> X>
  [[nodiscard]] Matrix<S> embed(const X& rows, const Control& control = {}) const {
    return embed_rows(model(), Rows<S>::for_model(rows, model().input_dimension()),
                      Workers(control));
  }

  /// The same into the caller's row-major n x outputs matrix. Allocates nothing once warm.
  template <InputOf<S> X>
  void embed(const X& rows, View<S> out, const Control& control = {}) const {
    const auto checked = Rows<S>::for_model(rows, model().input_dimension());
    if (out.rows() != checked.rows() || out.cols() != model().output_dimension()) {
      fail<DataError>("out: is ", out.rows(), " x ", out.cols(), "; it must be ", checked.rows(),
                      " x ", model().output_dimension());
    }
    embed_rows(model(), checked, out, Workers(control));
  }

  /// One row into a buffer of `output_dimension()` values. Allocates nothing once warm.
  void embed(std::span<const S> row, std::span<S> out) const {
    embed(as_row(row), Eigen::Map<Matrix<S>>(out.data(), 1, std::ssize(out)));
  }

  /// `embed` for rows that search for others. It differs only where a model has a `TwoSided` part.
  template <InputOf<S> X>
  [[nodiscard]] Matrix<S> embed_queries(const X& rows, const Control& control = {}) const {
    return embed_rows(model(),
                      Rows<S>::for_model(rows, model().input_dimension(), "queries").as_queries(),
                      Workers(control));
  }

  /// Embeds both rows. To compare a row with many, embed each once, or use a `NeighbourIndex`.
  template <RowOf<S> A, RowOf<S> B>
  [[nodiscard]] S distance(const A& a, const B& b) const {
    return compare(a, b, row_distance<S>);
  }

  template <RowOf<S> A, RowOf<S> B>
  [[nodiscard]] S squared_distance(const A& a, const B& b) const {
    return compare(a, b, detail::squared_distance<S>);
  }

 protected:
  template <class A, class B>
  [[nodiscard]] S inner_product(const A& a, const B& b) const {
    return checked_similarity(compare(a, b, dot<S>));
  }

  template <class A, class B, class Measure>
  [[nodiscard]] S compare(const A& a, const B& b, const Measure& measure) const {
    Scratch<S> both(2, model().output_dimension());
    const auto embed_one = [&](const Rows<S>& row, Index place) {
      const std::span<S> out = row_span(*both, place);
      embed_block(model(), row, 0, Eigen::Map<Matrix<S>>(out.data(), 1, std::ssize(out)));
      return out;
    };
    const std::span<S> first = embed_one(Rows<S>::single(a, model().input_dimension(), "a"), 0);
    return measure(first, embed_one(Rows<S>::single(b, model().input_dimension(), "b"), 1));
  }

 private:
  friend Model;
  Embedding() = default;

  [[nodiscard]] const Model& model() const { return static_cast<const Model&>(*this); }
};

}  // namespace mensura::detail
