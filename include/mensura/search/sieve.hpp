#pragma once

#include <cstring>
#include <optional>
#include <span>
#include <vector>

#include <mensura/numeric/copies.hpp>
#include <mensura/search/nearest_list.hpp>
#include <mensura/search/quantisation.hpp>
#include <mensura/simd/dispatch.hpp>

// Euclidean search by 8-bit codes, which only rule points out. The few that remain are measured.
//
// Let q' and r' be a query q and a point r as quantised, with errors of at most e_q and e_r. By the
// triangle inequality, |q - r| <= reach implies |q' - r'| <= T + e_r, for T = reach + e_q. Squared:
//
//   (|r'|^2 - e_r^2) - 2 q'.r' - 2 T e_r  <=  T^2 - |q'|^2
//
// q'.r' is two steps times an exact integer. The test runs in float, so the lengths in it are made
// a little shorter, and T and e_r a little longer, by more than its rounding.

namespace mensura::detail {

inline constexpr double sieve_margin = 8 * epsilon<float>;

/// Points made ready for the sieve. Copies of a point pass or fail together, so only the first of
/// them goes through it.
class SievedPoints {
 public:
  template <Real S>
  SievedPoints(const Frame<S>& frame, const Matrix<S>& points)
      : words_(ceil_divide(points.cols(), simd::codes_per_word)), next_copy_(points.rows(), -1) {
    std::vector<Index> last_copy = first_copies(points);
    distinct_.reserve(points.rows());
    for (std::int16_t i = 0; i < points.rows(); ++i) {
      if (const Index first = last_copy[i]; first == i) {
        distinct_.push_back(i);
      } else {
        next_copy_[std::exchange(last_copy[first], i)] = i;
      }
    }
    padded_ = round_up(std::ssize(distinct_), simd::points_per_tile);
    codes_.assign(padded_ * words_ * simd::codes_per_word, simd::code_limit);
    steps_.assign(padded_, 0);
    errors_.assign(padded_, 0);
    offsets_.assign(padded_, beyond_any_limit);
    Quantiser<S> quantiser(frame, points.cols());
    for (Index i = 0; i < std::ssize(distinct_); ++i) {
      const std::optional<Quantised> quantised = quantiser.quantise(row_span(points, distinct_[i]));
      set(i, quantised, quantiser.codes());
    }
  }

  [[nodiscard]] simd::CodedPoints coded() const {
    return {codes_.data(), steps_.data(), offsets_.data(), errors_.data(), padded_, words_};
  }

  /// The point that the codes at this place stand for, or -1 for padding.
  [[nodiscard]] Index point_at(Index place) const {
    return place < std::ssize(distinct_) ? distinct_[place] : -1;
  }

  /// The next point with the same bits, or -1.
  [[nodiscard]] Index next_copy(Index point) const { return next_copy_[point]; }

 private:
  static constexpr float beyond_any_limit = 0x1p120F;

  void set(Index place, const std::optional<Quantised>& quantised, const std::int8_t* codes) {
    offsets_[place] = -beyond_any_limit;  // A point that is too far out for codes always passes.
    if (!quantised) return;
    const double error = quantised->error * (1 + sieve_margin);
    steps_[place] = quantised->step;
    errors_[place] = static_cast<float>(error);
    offsets_[place] =
        static_cast<float>(quantised->squared_length * (1 - sieve_margin) - square(error));
    constexpr Index panel = panel_width<float>;
    std::uint8_t* to =
        &codes_[(place / panel * panel * words_ + place % panel) * simd::codes_per_word];
    for (Index w = 0; w < words_; ++w, to += panel * simd::codes_per_word) {
      std::array<std::uint8_t, simd::codes_per_word> word{};
      for (std::uint8_t& code : word) code = static_cast<std::uint8_t>(*codes++ + simd::code_limit);
      std::memcpy(to, word.data(), word.size());
    }
  }

  Index words_;
  Index padded_ = 0;
  Buffer<std::uint8_t> codes_;
  Buffer<float> steps_;
  Buffer<float> offsets_;
  Buffer<float> errors_;
  std::vector<std::int16_t> distinct_;
  std::vector<std::int16_t> next_copy_;
};

/// Some consecutive queries, one for each of `lists`, ready to meet `SievedPoints`.
template <Real S>
class Sieve {
 public:
  /// It borrows the lists.
  Sieve(const Frame<S>& frame, const Matrix<S>& queries, Index first,
        std::span<const NearestList<S>> lists)
      : lists_(lists), width_(queries.cols()), scale_(frame.scale()) {
    const Index words = ceil_divide(width_, simd::codes_per_word);
    const Index stride = (words + ceil_divide(words, simd::words_per_run)) * simd::codes_per_word;
    codes_.resize(std::ssize(lists) * stride);
    Quantiser<S> quantiser(frame, width_);
    for (Index i = 0; i < std::ssize(lists); ++i) {
      quantised_.push_back(quantiser.quantise(row_span(queries, first + i)));
      write_runs({quantiser.codes(), quantiser.codes() + words * simd::codes_per_word},
                 &codes_[i * stride]);
      coded_.push_back({&codes_[i * stride], -2 * quantised_[i].value_or(Quantised{}).step, 0, 0});
      follow_reach(i);
    }
  }

  /// Calls `measure(i, j)` for each distinct point j that may be in reach of list i.
  template <std::invocable<Index, Index> Measure>
  void sift(const SievedPoints& sieved, const Measure& measure) {
    const simd::CodedPoints points = sieved.coded();
    const auto kernel = simd::table_in_use<simd::SieveKernels>().sift;
    ScratchBuffer<simd::Survivor> survivors(tile_rows * points.count);
    for (Index first = 0; first < std::ssize(coded_); first += tile_rows) {
      const Index height = std::min<Index>(tile_rows, std::ssize(coded_) - first);
      const Index count = kernel(points, &coded_[first], height, survivors.data());
      for (const auto [query, place, value] : std::span(survivors.data(), count)) {
        const Index i = first + query;  // Its reach may have shrunk since.
        if (value + coded_[i].error_factor * points.errors[place] > coded_[i].limit) continue;
        const S reach = lists_[i].reach();
        if (const Index point = sieved.point_at(place); point >= 0) measure(i, point);
        if (lists_[i].reach() < reach) follow_reach(i);
      }
    }
  }

 private:
  static void write_runs(std::span<const std::int8_t> codes, std::int8_t* out) {
    constexpr std::size_t run = simd::words_per_run * simd::codes_per_word;
    for (std::size_t first = 0; first < codes.size(); first += run) {
      const auto some = codes.subspan(first, std::min(run, codes.size() - first));
      std::array<std::uint16_t, 2> starts{};
      for (std::size_t j = 0; j < some.size(); ++j) starts[j / 2 % 2] -= simd::code_limit * some[j];
      std::memcpy(out, starts.data(), sizeof starts);
      out = std::copy(some.begin(), some.end(), out + sizeof starts);
    }
  }

  void follow_reach(Index i) {
    // A measured distance has its own rounding, and may lose what is below the normal numbers.
    const auto width = static_cast<double>(width_);
    const double reach = (lists_[i].reach() + 4 * width * std::numeric_limits<S>::min()) * scale_ *
                         (1 + (width + 8) * epsilon<S>);
    const std::optional<Quantised>& quantised = quantised_[i];
    if (!quantised || !is_finite(reach) || reach > Quantiser<S>::longest) {
      coded_[i].limit = largest<float>;
      return;
    }
    const double widened = (reach + quantised->error) * (1 + sieve_margin);
    coded_[i].error_factor = static_cast<float>(-2 * widened);
    coded_[i].limit =
        static_cast<float>(square(widened) - quantised->squared_length * (1 - sieve_margin));
  }

  std::span<const NearestList<S>> lists_;
  Index width_;
  double scale_;
  Buffer<std::int8_t> codes_;
  std::vector<std::optional<Quantised>> quantised_;
  std::vector<simd::CodedQuery> coded_;
};

}  // namespace mensura::detail
