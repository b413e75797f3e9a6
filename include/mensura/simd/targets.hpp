#pragma once

// Compiles target.inc once for each instruction set, each in a namespace of its own, so that the
// linker can never give one set's code to another's caller. For the same reason every other header
// is included here, before the first pragma, and the kernels pass no vector by value to the
// standard library and have no lambdas, which would not take the pragma.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>
#include <span>
#include <type_traits>
#include <utility>

#include <mensura/simd/codes.hpp>
#include <mensura/simd/instruction_set.hpp>
#include <mensura/simd/kernels.hpp>
#include <mensura/simd/quadrature_rule.hpp>

#if defined(MENSURA_SIMD_X86)
#include <immintrin.h>
#elif defined(MENSURA_SIMD_NEON)
#include <arm_neon.h>
#endif

#define MENSURA_PRAGMA(text) _Pragma(#text)
#if defined(__clang__)
#define MENSURA_BEGIN_TARGET(features) \
  MENSURA_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define MENSURA_END_TARGET MENSURA_PRAGMA(clang attribute pop)
#else
#define MENSURA_BEGIN_TARGET(features) \
  MENSURA_PRAGMA(GCC push_options) MENSURA_PRAGMA(GCC target(features))
#define MENSURA_END_TARGET MENSURA_PRAGMA(GCC pop_options)
#endif

// Unrolling a short loop, and inlining around it, is what keeps an array of vectors in registers.
#ifdef __GNUC__
#define MENSURA_UNROLL MENSURA_PRAGMA(GCC unroll 16)
#define MENSURA_INLINE [[gnu::always_inline]] inline
#define MENSURA_NO_INLINE [[gnu::noinline]]
#else
#define MENSURA_NO_INLINE
#define MENSURA_UNROLL
#define MENSURA_INLINE inline
#endif

// Each set gives its vectors, the few operations that C++ has no operator for, and the shape of the
// product's tile, which fills most of its registers. `lane_bits` has bit i set if lane i is.

// NOLINTBEGIN(portability-simd-intrinsics, readability-duplicate-include)
#ifdef MENSURA_SIMD_SCALAR
namespace mensura::detail::simd::scalar {
using Floats = float;
using Doubles = double;
inline constexpr Size tile_height = 3;
inline constexpr Size tile_vectors = 4;
MENSURA_INLINE float fma(float a, float b, float c) { return a * b + c; }
MENSURA_INLINE double fma(double a, double b, double c) { return a * b + c; }
using std::sqrt;
#define MENSURA_ONE_LANE
#include <mensura/simd/target.inc>
#undef MENSURA_ONE_LANE
}  // namespace mensura::detail::simd::scalar
#endif

#if defined(MENSURA_SIMD_X86)

namespace mensura::detail::simd::sse2 {
using Floats [[gnu::vector_size(16)]] = float;
using Doubles [[gnu::vector_size(16)]] = double;
using Ints [[gnu::vector_size(16)]] = std::int32_t;
using Shorts [[gnu::vector_size(16)]] = std::uint16_t;
inline constexpr Size tile_height = 3;
inline constexpr Size tile_vectors = 4;
MENSURA_INLINE Floats fma(Floats a, Floats b, Floats c) { return a * b + c; }
MENSURA_INLINE Doubles fma(Doubles a, Doubles b, Doubles c) { return a * b + c; }
MENSURA_INLINE Floats sqrt(Floats a) { return _mm_sqrt_ps(a); }
MENSURA_INLINE Doubles sqrt(Doubles a) { return _mm_sqrt_pd(a); }
MENSURA_INLINE Floats min(Floats a, Floats b) { return _mm_min_ps(a, b); }
MENSURA_INLINE Doubles min(Doubles a, Doubles b) { return _mm_min_pd(a, b); }
MENSURA_INLINE Floats max(Floats a, Floats b) { return _mm_max_ps(a, b); }
MENSURA_INLINE Doubles max(Doubles a, Doubles b) { return _mm_max_pd(a, b); }
MENSURA_INLINE unsigned lane_bits(Floats mask) { return _mm_movemask_ps(mask); }
MENSURA_INLINE unsigned lane_bits(Doubles mask) { return _mm_movemask_pd(mask); }
#include <mensura/simd/target.inc>
}  // namespace mensura::detail::simd::sse2

MENSURA_BEGIN_TARGET("avx2,fma")
namespace mensura::detail::simd::avx2 {
using Floats [[gnu::vector_size(32)]] = float;
using Doubles [[gnu::vector_size(32)]] = double;
using Ints [[gnu::vector_size(32)]] = std::int32_t;
using Shorts [[gnu::vector_size(32)]] = std::uint16_t;
inline constexpr Size tile_height = 6;
inline constexpr Size tile_vectors = 2;
MENSURA_INLINE Floats fma(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
MENSURA_INLINE Doubles fma(Doubles a, Doubles b, Doubles c) { return _mm256_fmadd_pd(a, b, c); }
MENSURA_INLINE Floats sqrt(Floats a) { return _mm256_sqrt_ps(a); }
MENSURA_INLINE Doubles sqrt(Doubles a) { return _mm256_sqrt_pd(a); }
MENSURA_INLINE Floats min(Floats a, Floats b) { return _mm256_min_ps(a, b); }
MENSURA_INLINE Doubles min(Doubles a, Doubles b) { return _mm256_min_pd(a, b); }
MENSURA_INLINE Floats max(Floats a, Floats b) { return _mm256_max_ps(a, b); }
MENSURA_INLINE Doubles max(Doubles a, Doubles b) { return _mm256_max_pd(a, b); }
MENSURA_INLINE unsigned lane_bits(Floats mask) { return _mm256_movemask_ps(mask); }
MENSURA_INLINE unsigned lane_bits(Doubles mask) { return _mm256_movemask_pd(mask); }
MENSURA_INLINE Shorts add_products(Shorts sums, Shorts stored, Shorts query) {
  return sums + Shorts(_mm256_maddubs_epi16(__m256i(stored), __m256i(query)));
}
MENSURA_INLINE Ints add_halves(Shorts sums) {
  return Ints(_mm256_madd_epi16(__m256i(sums), _mm256_set1_epi16(1)));
}
#include <mensura/simd/target.inc>
}  // namespace mensura::detail::simd::avx2
MENSURA_END_TARGET

MENSURA_BEGIN_TARGET("avx2,fma,avx512f,avx512dq,avx512bw,avx512vl")
namespace mensura::detail::simd::avx512 {
using Floats [[gnu::vector_size(64)]] = float;
using Doubles [[gnu::vector_size(64)]] = double;
using Ints [[gnu::vector_size(64)]] = std::int32_t;
using Shorts [[gnu::vector_size(64)]] = std::uint16_t;
inline constexpr Size tile_height = 6;
inline constexpr Size tile_vectors = 4;
MENSURA_INLINE Floats fma(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }
MENSURA_INLINE Doubles fma(Doubles a, Doubles b, Doubles c) { return _mm512_fmadd_pd(a, b, c); }
// g++ 12 warns of an uninitialised value inside the forms without a mask.
MENSURA_INLINE Floats sqrt(Floats a) { return _mm512_maskz_sqrt_ps(0xFFFF, a); }
MENSURA_INLINE Doubles sqrt(Doubles a) { return _mm512_maskz_sqrt_pd(0xFF, a); }
MENSURA_INLINE Floats min(Floats a, Floats b) { return _mm512_maskz_min_ps(0xFFFF, a, b); }
MENSURA_INLINE Doubles min(Doubles a, Doubles b) { return _mm512_maskz_min_pd(0xFF, a, b); }
MENSURA_INLINE Floats max(Floats a, Floats b) { return _mm512_maskz_max_ps(0xFFFF, a, b); }
MENSURA_INLINE Doubles max(Doubles a, Doubles b) { return _mm512_maskz_max_pd(0xFF, a, b); }
MENSURA_INLINE unsigned lane_bits(Floats m) { return _mm512_movepi32_mask(_mm512_castps_si512(m)); }
MENSURA_INLINE unsigned lane_bits(Doubles m) {
  return _mm512_movepi64_mask(_mm512_castpd_si512(m));
}
MENSURA_INLINE Shorts add_products(Shorts sums, Shorts stored, Shorts query) {
  return sums + Shorts(_mm512_maddubs_epi16(__m512i(stored), __m512i(query)));
}
MENSURA_INLINE Ints add_halves(Shorts sums) {
  return Ints(_mm512_madd_epi16(__m512i(sums), _mm512_set1_epi16(1)));
}
#include <mensura/simd/target.inc>
}  // namespace mensura::detail::simd::avx512
MENSURA_END_TARGET

MENSURA_BEGIN_TARGET("avx2,fma,avx512f,avx512dq,avx512bw,avx512vl,avx512vnni")
namespace mensura::detail::simd::avx512::vnni {
MENSURA_INLINE Ints add_dots(Ints sums, Shorts stored, Shorts query) {
  return Ints(_mm512_dpbusd_epi32(__m512i(sums), __m512i(stored), __m512i(query)));
}
#include <mensura/simd/vnni_products.inc>
// It must come second.
#include <mensura/simd/sieve.inc>
}  // namespace mensura::detail::simd::avx512::vnni
MENSURA_END_TARGET

#elif defined(MENSURA_SIMD_NEON)

namespace mensura::detail::simd::neon {
using Floats [[gnu::vector_size(16)]] = float;
using Doubles [[gnu::vector_size(16)]] = double;
using Ints [[gnu::vector_size(16)]] = std::int32_t;
using Shorts [[gnu::vector_size(16)]] = std::uint16_t;
inline constexpr Size tile_height = 6;
inline constexpr Size tile_vectors = 4;
MENSURA_INLINE Floats fma(Floats a, Floats b, Floats c) { return vfmaq_f32(c, a, b); }
MENSURA_INLINE Doubles fma(Doubles a, Doubles b, Doubles c) { return vfmaq_f64(c, a, b); }
MENSURA_INLINE Floats sqrt(Floats a) { return vsqrtq_f32(a); }
MENSURA_INLINE Doubles sqrt(Doubles a) { return vsqrtq_f64(a); }
MENSURA_INLINE unsigned lane_bits(Floats mask) {
  return vaddvq_u32(vreinterpretq_u32_f32(mask) & uint32x4_t{1, 2, 4, 8});
}
MENSURA_INLINE unsigned lane_bits(Doubles mask) {
  return static_cast<unsigned>(vaddvq_u64(vreinterpretq_u64_f64(mask) & uint64x2_t{1, 2}));
}
#include <mensura/simd/target.inc>
}  // namespace mensura::detail::simd::neon

#endif
// NOLINTEND(portability-simd-intrinsics, readability-duplicate-include)

namespace mensura::detail::simd {

template <class Table>
const Table& table_in_use() {
  [[maybe_unused]] const InstructionSet set = instruction_set();
#ifdef MENSURA_SIMD_SCALAR
  if (set == InstructionSet::scalar) return scalar::table<Table>;
#endif
#if defined(MENSURA_SIMD_X86)
  if (set == InstructionSet::avx512) return avx512::table<Table>;
  return set == InstructionSet::avx2 ? avx2::table<Table> : sse2::table<Table>;
#elif defined(MENSURA_SIMD_NEON)
  return neon::table<Table>;
#else
  return scalar::table<Table>;
#endif
}

}  // namespace mensura::detail::simd
