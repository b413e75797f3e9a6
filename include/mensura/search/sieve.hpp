#pragma once

#include <cstring>
#include <optional>
#include <span>
#include <vector>

#include <mensura/search/nearest_list.hpp>
#include <mensura/search/sieve_frames.hpp>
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

/// Calls `take(i, quantised, codes)` for each of these `rows` of one cluster. The `width` is that
/// of a head, if there are `heads`.
template <Real S, std::invocable<Index, std::optional<Quantised>, const std::int8_t*> Take>
void quantise_each(const Frame<S>& frame, const Matrix<S>& points, std::span<const Index> rows,
                   const typename SieveFrames<S>::Heads* heads, Index width, const Take& take) {
  if (heads != nullptr) {
    Quantiser<float> quantiser(width);
    for (Index i = 0; i < std::ssize(rows); ++i)
      take(i, heads->quantise(i, quantiser), quantiser.codes());
    return;
  }
  Quantiser<S> quantiser(width);
  for (Index i = 0; i < std::ssize(rows); ++i) {
    frame.move(row_span(points, rows[i]), quantiser.input());
    take(i, quantiser.quantise(), quantiser.codes());
  }
}

/// The codes of some points, as the kernel takes them.
class CodeBlock {
 public:
  CodeBlock(Index count, Index width)
      : words_(ceil_divide(width, simd::codes_per_word)),
        padded_(round_up(count, simd::points_per_tile)) {
    codes_.assign(padded_ * words_ * simd::codes_per_word, simd::code_limit);
    steps_.assign(padded_, 0);
    errors_.assign(padded_, 0);
    offsets_.assign(padded_, beyond_any_limit);
  }

  [[nodiscard]] simd::CodedPoints coded() const {
    return {codes_.data(), steps_.data(), offsets_.data(), errors_.data(), padded_, words_};
  }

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

 private:
  static constexpr float beyond_any_limit = 0x1p120F;

  Index words_;
  Index padded_;
  Buffer<std::uint8_t> codes_;
  Buffer<float> steps_;
  Buffer<float> offsets_;
  Buffer<float> errors_;
};

/// What a point's codes say of its distance from a query. See `simd::Survivor`.
struct CodeBound {
  float value;
  float error;
};

/// Some queries, each with its list, ready to meet the `CodeBlock`s of one cluster and width.
template <Real S>
class Sieve {
 public:
  /// For the whole codes of these `rows` of the `queries`. It borrows their lists.
  Sieve(const Frame<S>& frame, const Matrix<S>& queries, std::span<const Index> rows,
        std::span<const NearestList<S>* const> lists)
      : Sieve(frame, queries.cols(), lists, queries.cols(), std::ssize(lists)) {
    quantise_each(frame, queries, rows, nullptr, width_,
                  [&](Index i, std::optional<Quantised> quantised, const std::int8_t* codes) {
                    add_term(quantised, codes);
                    quantised_.push_back(quantised);
                    follow_reach(i);
                  });
  }

  /// For the head of a single query. A second term of codes removes nearly all of its error, which
  /// costs no more reading, and leaves far fewer points to measure.
  Sieve(const SieveFrames<S>& frames, Index cluster, const Matrix<S>& queries,
        std::span<const Index> row, std::span<const NearestList<S>* const> list)
      : Sieve(frames[cluster], queries.cols(), list, frames.head_width(), 2) {
    Quantiser<float> quantiser(frames.head_width());
    const typename SieveFrames<S>::Heads head(frames, cluster, queries, row);
    std::optional<Quantised> quantised = head.quantise(0, quantiser);
    add_term(quantised, quantiser.codes());
    if (kernels_.terms_in_sum == 2) {
      if (quantised) quantised = quantiser.refine(*quantised);
      add_term(quantised, quantiser.codes());
    }
    quantised_.push_back(quantised);
    follow_reach(0);
  }

  /// Calls `measure(i, place)` for each place in `block`, padding too, that may be in reach of list
  /// i.
  template <std::invocable<Index, Index> Measure>
  void sift(const CodeBlock& block, const Measure& measure) {
    const simd::CodedPoints points = block.coded();
    ScratchBuffer<simd::Survivor> survivors(tile_rows * points.count);
    for (Index first = 0; first < std::ssize(coded_); first += tile_rows) {
      const Index height = std::min<Index>(tile_rows, std::ssize(coded_) - first);
      for (Index i = first; i < first + height; ++i) catch_up(i);
      const Index count = kernels_.sift(points, &coded_[first], height, survivors.data());
      for (const auto [query, place, value] : std::span(survivors.data(), count)) {
        // Its reach may have shrunk since.
        if (admits(first + query, {value, points.errors[place]})) measure(first + query, place);
      }
    }
  }

  /// For a head: calls `take(place, bound)` for the same places, and measures none. The `next`
  /// block may be null.
  template <std::invocable<Index, CodeBound> Take>
  void list(const CodeBlock& block, const CodeBlock* next, const Take& take) {
    simd::CodedPoints points = block.coded();
    if (next != nullptr) points.next = next->coded().codes;
    ScratchBuffer<simd::Survivor> survivors(points.count);
    catch_up(0);
    const Index count = kernels_.sift_sum(points, coded_.data(), survivors.data());
    for (const simd::Survivor& each : std::span(survivors.data(), count))
      take(each.point, {each.value, points.errors[each.point]});
  }

  /// Whether a point with this bound may be in reach of list i, as that is now.
  bool admits(Index i, CodeBound bound) {
    catch_up(i);
    return bound.value + coded_[i].error_factor * bound.error <= coded_[i].limit;
  }

 private:
  /// With room for so many `terms`, each of so many `codes`.
  Sieve(const Frame<S>& frame, Index width, std::span<const NearestList<S>* const> lists,
        Index codes, Index terms)
      : lists_(lists),
        width_(width),
        words_(ceil_divide(codes, simd::codes_per_word)),
        stride_((words_ + ceil_divide(words_, simd::words_per_run)) * simd::codes_per_word),
        scale_(frame.scale()),
        followed_(lists.size()) {
    codes_.resize(terms * stride_);
  }

  void add_term(const std::optional<Quantised>& quantised, const std::int8_t* codes) {
    std::int8_t* const own = &codes_[std::ssize(coded_) * stride_];
    const int start = write_runs({codes, codes + words_ * simd::codes_per_word}, own);
    coded_.push_back({own, -2 * quantised.value_or(Quantised{}).step, 0, 0, start});
  }

  void catch_up(Index i) {
    if (lists_[i]->reach() < followed_[i]) follow_reach(i);
  }

  /// Returns the sum of their starts.
  static int write_runs(std::span<const std::int8_t> codes, std::int8_t* out) {
    constexpr std::size_t run = simd::words_per_run * simd::codes_per_word;
    int total = 0;
    for (std::size_t first = 0; first < codes.size(); first += run) {
      const auto some = codes.subspan(first, std::min(run, codes.size() - first));
      std::array<int, 2> sums{};
      for (std::size_t j = 0; j < some.size(); ++j) sums[j / 2 % 2] -= simd::code_limit * some[j];
      total += sums[0] + sums[1];
      const std::array starts{static_cast<std::uint16_t>(sums[0]),
                              static_cast<std::uint16_t>(sums[1])};
      std::memcpy(out, starts.data(), sizeof starts);
      out = std::copy(some.begin(), some.end(), out + sizeof starts);
    }
    return total;
  }

  void follow_reach(Index i) {
    // A measured distance has its own rounding, and may lose what is below the normal numbers.
    const auto width = static_cast<double>(width_);
    followed_[i] = lists_[i]->reach();
    const double reach = (followed_[i] + 4 * width * std::numeric_limits<S>::min()) * scale_ *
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

  std::span<const NearestList<S>* const> lists_;
  simd::SieveKernels kernels_ = simd::sieve_kernels();
  Index width_;
  Index words_;
  Index stride_;  // The bytes of a term.
  double scale_;
  std::vector<S> followed_;  // The reach that each limit is for.
  Buffer<std::int8_t> codes_;
  std::vector<std::optional<Quantised>> quantised_;
  std::vector<simd::CodedQuery> coded_;
};

}  // namespace mensura::detail
