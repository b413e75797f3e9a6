#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include <mensura/core/scratch.hpp>
#include <mensura/search/space.hpp>
#include <mensura/simd/codes.hpp>

// Scalar quantisation: a point x, moved into a `Frame`, is near `step` times its 8-bit codes.

namespace mensura::detail {

struct Quantised {
  float step = 0;
  double squared_length = 0;  ///< Of step * codes.
  double error = 0;           ///< At least |x - step * codes|, the rounding of the move included.
  double residual = 0;        ///< The part of that error which finer codes would remove.
};

/// Quantises points of one width, one after another.
template <Real S>
class Quantiser {
 public:
  /// Sums of squares and products of lengths between these stay within the range of float.
  static constexpr double shortest = 0x1p-40;
  static constexpr double longest = 0x1p40;

  explicit Quantiser(Index width)
      : width_(width), padded_(round_up(width, lanes)), moved_(padded_), codes_(padded_) {
    std::fill_n(moved_.data(), padded_, S(0));
  }

  /// Where the next point goes, once it is moved into its frame.
  [[nodiscard]] std::span<S> input() { return {moved_.data(), static_cast<std::size_t>(width_)}; }

  /// Nothing for a point beyond `longest`, whose codes are then 0.
  std::optional<Quantised> quantise() {
    const std::span<const S> moved = input();
    const S squared = squared_length<S>(moved);
    const bool is_far = !is_finite(squared) || squared > square(longest);
    if (is_far || squared < square(shortest)) {
      std::fill_n(codes_.data(), padded_, 0);
      return is_far ? std::nullopt : std::optional(Quantised{.error = 2 * shortest});
    }
    return rounded_to(least_step());
  }

  /// Quantises what the `first` codes of the last point miss. It returns the step of the new codes,
  /// with the length and the error of both together.
  Quantised refine(const Quantised& first) {
    const std::vector<std::int8_t> coarse(codes(), codes() + width_);
    for (Index j = 0; j < width_; ++j) moved_[j] -= first.step * static_cast<S>(coarse[j]);
    Quantised both = quantise().value_or(Quantised{});  // It is no longer than the point.
    const double overlap = std::inner_product(coarse.begin(), coarse.end(), codes(), 0.0);
    both.squared_length += first.squared_length + 2 * overlap * first.step * both.step;
    both.error += first.error - first.residual;
    return both;
  }

  /// Of the last point, and then zeros to the end of a word.
  [[nodiscard]] const std::int8_t* codes() { return codes_.data(); }

 private:
  // Compilers vectorise loops of this fixed length even at -O2.
  static constexpr Index lanes = 16;
  static constexpr Index run = simd::words_per_run * simd::codes_per_word;

  /// The step that keeps the codes within the kernel's two limits. Rounding adds at most
  /// sqrt(32) / 2 < 3 to the length of half a run.
  float least_step() {
    std::array<S, lanes> peaks{};
    S widest = 0;
    for (Index first = 0; first < padded_; first += run) {
      std::array<S, lanes> squares{};
      for (Index at = first; at < std::min(first + run, padded_); at += lanes) {
        const S* const x = &moved_[at];
        for (Index j = 0; j < lanes; ++j) {
          const S squared = x[j] * x[j];
          squares[j] += squared;
          peaks[j] = peaks[j] > squared ? peaks[j] : squared;
        }
      }
      for (Index half = 0; half < simd::codes_per_word; half += 2) {
        S sum = 0;
        for (Index j = half; j < lanes; j += simd::codes_per_word)
          sum += squares[j] + squares[j + 1];
        widest = std::max(widest, sum);
      }
    }
    return static_cast<float>(std::max(std::sqrt(std::ranges::max(peaks)) / simd::code_limit,
                                       std::sqrt(widest) / (simd::half_run_limit - 3)));
  }

  Quantised rounded_to(float step) {
    const S inverse = 1 / S{step};
    std::array<S, lanes> residuals{};
    std::array<std::int32_t, lanes> squares{};
    for (Index at = 0; at < padded_; at += lanes) {
      const S* const x = &moved_[at];
      std::array<std::int8_t, lanes> codes{};
      for (Index j = 0; j < lanes; ++j) {
        const std::int32_t code = static_cast<std::int32_t>(x[j] * inverse + S(128.5)) - 128;
        residuals[j] += square(x[j] - step * static_cast<S>(code));
        squares[j] += code * code;
        codes[j] = static_cast<std::int8_t>(code);
      }
      std::copy_n(codes.data(), lanes, &codes_[at]);
    }
    double residual = 0;
    double squared_length = 0;
    for (Index j = 0; j < lanes; ++j) {
      residual += residuals[j];
      squared_length += squares[j];
    }
    squared_length *= square(double{step});
    // The sum has a relative error, and each term of it an absolute one.
    const double error = std::sqrt(residual) * (1 + static_cast<double>(padded_) * epsilon<S>)+4 *
                             epsilon<S> * std::sqrt(squared_length) +
                         shortest;
    return {step, squared_length, error, std::sqrt(residual)};
  }

  Index width_;
  Index padded_;
  ScratchBuffer<S> moved_;
  ScratchBuffer<std::int8_t> codes_;
};

}  // namespace mensura::detail
