// One instruction set's kernels, and their table. See targets.hpp.

// clang-format off
#include <mensura/simd/lanes.inc>
#include <mensura/simd/product.inc>
#include <mensura/simd/rows.inc>
#include <mensura/simd/code_products.inc>
#include <mensura/simd/sieve.inc>
#include <mensura/simd/losses.inc>
#include <mensura/simd/arcs.inc>
#include <mensura/simd/low_degree.inc>
#include <mensura/simd/points.inc>
#include <mensura/simd/high_degree.inc>
// clang-format on

template <Lane S>
consteval LinearKernels<S> fill(std::type_identity<LinearKernels<S>> /*kind*/) {
  return {pack<S>,
          multiply<S>,
          sum_terms<Term::product, S>,
          sum_terms<Term::squared_difference, S>,
          add_scaled<S>,
          add_moments,
          reflect_row<S>,
          rotate_rows<S>};
}

template <Lane S>
consteval SimilarityKernels<S> fill(std::type_identity<SimilarityKernels<S>> /*kind*/) {
  return {multiply_terms<S>, decay<S>, take_roots<S>};
}

consteval SieveKernels fill(std::type_identity<SieveKernels> /*kind*/) {
  return {sift, sift_sum, terms_in_sum};
}

template <Lane S>
consteval Kernels<S> fill(std::type_identity<Kernels<S>> /*kind*/) {
  return {fill(std::type_identity<LinearKernels<S>>{}),

          to_squared_distances<S>,

          adam_step<S>,
          silu<S>,
          list_at_most<S>,
          list_significant<S>,
          to_soft_weights<S>,
          neighbourhood_loss<S>,
          hinge_loss<S>,
          margin_loss<S>,
          add_pair_slopes<S>,
          trace_low_degree<S>,
          trace_high_degree<S>,
          back_through_arcs<S>};
}

template <class Table>
inline constexpr Table table = fill(std::type_identity<Table>{});
