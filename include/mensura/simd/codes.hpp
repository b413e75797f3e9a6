#pragma once

#include <cstdint>
#include <type_traits>

#include <mensura/simd/kernels.hpp>

// What the kernel of exact search takes: points as 8-bit codes, four to a word.
//
// Processors multiply unsigned by signed bytes, and add neighbouring products into 16 bits. So a
// stored code has `code_limit` added, which keeps such a pair within 2 * 180 * 90 < 2^15. Each half
// of a word is summed over a run of words modulo 2^16, from a start that takes that offset off
// again. The sum is exact: by Cauchy-Schwarz it is within `half_run_limit`^2 < 2^15.

namespace mensura::detail::simd {

inline constexpr int code_limit = 90;
inline constexpr Size codes_per_word = 4;
inline constexpr Size words_per_run = 16;
/// Of the Euclidean length of the first two codes of each word of a run, and of the last two.
inline constexpr int half_run_limit = 181;
/// Above this many codes, the sum of all runs could pass 32 bits.
inline constexpr Size most_codes = Size{1} << 20;
/// Stored points are padded to a multiple of the widest tile.
inline constexpr Size points_per_tile = 4 * panel_width<float>;

/// Stored points. Each array of floats has an entry for each.
struct CodedPoints {
  /// Panels of `panel_width<float>` points: the first word of each, then the second, and so on.
  const std::uint8_t* codes;
  const float* steps;
  const float* offsets;
  const float* errors;
  Size count;
  Size words;
  const std::uint8_t* next = nullptr;  ///< Any codes of that width that will be read after these.
};

struct CodedQuery {
  /// For each run: the two 16-bit starts as one word, then the run's words.
  const std::int8_t* codes;
  float product_factor;
  float error_factor;
  float limit;
  /// The sum of all starts, for a processor that adds products into 32 bits and so needs no runs.
  std::int32_t start = 0;
};

/// A pair for which `value` + error_factor error <= limit, where
/// `value` = offset + product_factor step (the inner product of their codes).
struct Survivor {
  std::int16_t query;
  std::int16_t point;
  float value;
};

struct SieveKernels {
  /// Lists the survivors of `count` queries, each one's by ascending point, and returns how many.
  Size (*sift)(const CodedPoints& points, const CodedQuery* queries, Size count, Survivor* out);
  /// The same for one query that is a sum of `terms`. The first has its limit.
  Size (*sift_sum)(const CodedPoints& points, const CodedQuery* terms, Survivor* out);
  Size terms_in_sum;  ///< 1 or 2.
};

/// Asks for `count` numbers that will soon be read.
template <class T>
  requires std::is_arithmetic_v<T>
void prefetch([[maybe_unused]] const T* numbers, [[maybe_unused]] Size count) {
#ifdef __GNUC__
  constexpr Size per_line = 64 / sizeof(T);
  for (Size j = 0; j < count; j += per_line) __builtin_prefetch(numbers + j);
  __asm__ volatile("");  // g++ drops a call of a function that only prefetches.
#endif
}

}  // namespace mensura::detail::simd
