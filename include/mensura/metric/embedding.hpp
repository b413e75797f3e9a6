#pragma once

#include <cmath>
#include <string_view>

#include <mensura/core/scratch.hpp>
#include <mensura/data/rows.hpp>
#include <mensura/numeric/distance.hpp>
#include <mensura/numeric/sparse_product.hpp>
#include <mensura/system/parallel.hpp>

namespace mensura::detail {

/// Where a block of rows came from.
struct Place {
  std::string_view name;
  Index first_row;
  std::span<const Index> listed{};  ///< Instead, for rows that are not consecutive.
  bool are_queries = false;

  [[nodiscard]] Index row(Index i) const { return listed.empty() ? first_row + i : listed[i]; }

  /// Of the rows from `i` on.
  [[nodiscard]] Place from(Index i) const {
    return {name, first_row + i, listed.empty() ? listed : listed.subspan(i), are_queries};
  }
};

[[noreturn]] inline void refuse_overflow(Place place, Index i) {
  fail<DataError>(place.name, ": row ", place.row(i), " is so large that its embedding overflows");
}

template <Real S>
void check_no_overflow(const View<S>& embedded, Place place) {
  for (Index i = 0; i < embedded.rows(); ++i) {
    if (!all_finite<S>(row_span(embedded, i))) refuse_overflow(place, i);
  }
}

template <Real S>
void check_no_overflow(const SparseBlock<S>& embedded, Place place) {
  for (Index i = 0; i < embedded.rows(); ++i) {
    for (const Entry<S>& entry : embedded.row(i)) {
      if (!is_finite(entry.value)) refuse_overflow(place, i);
    }
  }
}

/// Calls `visit(dense rows, their block, their place)` for a few of `rows` at a time.
template <Real S, std::invocable<View<S>, Block, Place> Visit>
void with_zeros(const SparseBlock<S>& rows, Place place, const Visit& visit) {
  for_each_block(rows.rows(), (Index{1} << 21) / rows.cols() + 1, 1, [&](Block block) {
    Scratch<S> dense(block.size, rows.cols());
    for (Index i = 0; i < block.size; ++i) rows.expand(block.first + i, row_span(*dense, i));
    visit(*dense, block, place.from(block.first));
  });
}

/// Access to a model's private `map_block(rows, out, place)`, which may overwrite `rows`.
///
/// A model may also have one for sparse rows. If its embeddings of those are sparse too, it has
/// `keeps_zeros()`, and `map_to_nonzeros(rows, place)`, which gives them.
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

  template <class M, class S = typename M::Scalar>
  static void map(const M& model, SparseBlock<S> rows, View<S> out, Place place) {
    if constexpr (requires { model.map_block(std::move(rows), out, place); }) {
      model.map_block(std::move(rows), out, place);
    } else {
      with_zeros(rows, place, [&](View<S> dense, Block block, Place from) {
        map(model, dense, out.middleRows(block.first, block.size), from);
      });
    }
  }

  template <class M>
  static bool keeps_zeros(const M& model) {
    if constexpr (requires { model.keeps_zeros(); }) {
      return model.keeps_zeros();
    } else {
      return false;
    }
  }

  /// Under a cosine: the count of leading outputs that are all zero only for a row with no
  /// direction. Else 0.
  template <class M>
  static Index direction_width(const M& model) {
    if constexpr (requires { model.direction_width(); }) {
      return model.direction_width();
    } else {
      return 0;
    }
  }

  /// For any model.
  template <class M, class S = typename M::Scalar>
  static SparseBlock<S> map_to_nonzeros(const M& model, SparseBlock<S> rows, Place place) {
    if constexpr (requires { model.keeps_zeros(); }) {
      if (model.keeps_zeros()) return model.map_to_nonzeros(std::move(rows), place);
    }
    Scratch<S> out(rows.rows(), model.output_dimension());
    map(model, std::move(rows), *out, place);
    SparseBlock<S> embedded(out->cols());
    for (Index i = 0; i < out->rows(); ++i) embedded.add_row(std::span<const S>(row_span(*out, i)));
    return embedded;
  }
};

template <Real S>
S checked_similarity(S value) {
  if (!is_finite(value)) fail<DataError>("the rows are so large that their similarity overflows");
  return value;
}

/// Access to a similarity that does its per-row work once, in a private `prepare(rows, threads)`,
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
  const Place place{rows.name(), first, {}, rows.are_queries()};
  if (rows.is_sparse()) {
    BlockMapper::map(model, rows.nonzeros(first, out.rows()), out, place);
  } else {
    Scratch<S> block(out.rows(), rows.cols());
    rows.read(first, *block);
    BlockMapper::map(model, *block, out, place);
  }
  check_no_overflow<S>(out, place);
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

template <EmbeddingMetric M>
bool stays_sparse(const M& model, const Rows<typename M::Scalar>& rows) {
  return rows.is_sparse() && BlockMapper::keeps_zeros(model);
}

/// `embed_rows`, with a sparse result where that is possible.
template <EmbeddingMetric M, class S = typename M::Scalar>
Points<S> embed_points(const M& model, const Rows<S>& rows, const Workers& workers) {
  if (!stays_sparse(model, rows)) return embed_rows(model, rows, workers);
  std::vector<SparseBlock<S>> parts(ceil_divide(rows.rows(), rows_per_block));
  for_each_block(rows.rows(), rows_per_block, workers, [&](Block block) {
    const Place place{rows.name(), block.first, {}, rows.are_queries()};
    parts[block.index] =
        BlockMapper::map_to_nonzeros(model, rows.nonzeros(block.first, block.size), place);
    check_no_overflow(parts[block.index], place);
  });
  SparseBlock<S> all(model.output_dimension());
  for (const SparseBlock<S>& part : parts) {
    for (Index i = 0; i < part.rows(); ++i) all.add_row(part.row(i));
  }
  return all;
}

}  // namespace mensura::detail

namespace mensura::detail {  // The reference shows this part: every metric has these members.

/// What every model offers, given its `map_block` and its two dimensions.
///
/// Each member throws DataError for a row of the wrong length or with a NaN or an infinity.
template <class Model, Real S>
class Embedding {
 public:
  using Scalar = S;  ///< The precision: float or double.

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

  /// The square of `distance`.
  template <RowOf<S> A, RowOf<S> B>
  [[nodiscard]] S squared_distance(const A& a, const B& b) const {
    return compare(a, b, detail::squared_distance<S>);
  }

 protected:
  /// The inner product of two rows' embeddings.
  template <class A, class B>
  [[nodiscard]] S inner_product(const A& a, const B& b) const {
    return checked_similarity(compare(a, b, dot<S>));
  }

  /// `measure` of two rows' embeddings.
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
