#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include <mensura/core/bundle.hpp>

namespace mensura::detail {

/// For each column, the ascending values between which a curve of it is straight.
class Knots {
 public:
  /// A column's distinct values, if it has at most twice `bins` of them, and else its quantiles.
  template <Real S>
  Knots(const Matrix<S>& rows, Index bins) {
    for (Index j = 0; j < rows.cols(); ++j) {
      std::ranges::unique_copy(chosen_from({rows.col(j).begin(), rows.col(j).end()}, bins),
                               std::back_inserter(values_));
      ends_.push_back(std::ssize(values_));
    }
  }

  /// Throws DataError unless each column has some, in order.
  explicit Knots(const Bundle& bundle) : ends_(bundle.integers("knot_ends")) {
    const RowVector<double> values = bundle.vector<double>("knots");
    values_.assign(values.begin(), values.end());
    bool are_valid = !ends_.empty() && ends_.back() == size() && std::ranges::is_sorted(ends_);
    for (Index j = 0; are_valid && j < columns(); ++j)
      are_valid = first(j) < ends_[j] && std::ranges::is_sorted(of(j));
    if (!are_valid) fail<DataError>("knots: each column must have some, in ascending order");
  }

  void add_to(Bundle& bundle) const {
    bundle.set("knots", {{size()}, values_});
    bundle.set("knot_ends", {{columns()}, ends_});
  }

  [[nodiscard]] Index columns() const { return std::ssize(ends_); }
  /// Of all columns together.
  [[nodiscard]] Index size() const { return std::ssize(values_); }
  /// The place of a column's first knot among those.
  [[nodiscard]] Index first(Index column) const { return column > 0 ? ends_[column - 1] : 0; }
  [[nodiscard]] std::span<const double> of(Index column) const {
    return std::span(values_).subspan(first(column), ends_[column] - first(column));
  }

  /// Replaces each value by its position among its column's knots: 2.25 is a quarter of the way
  /// from knot 2 to knot 3. A value beyond all knots takes the position of the nearest.
  template <Real S>
  void locate(View<S> rows) const {
    for (Index j = 0; j < rows.cols(); ++j) {
      for (Index i = 0; i < rows.rows(); ++i)
        rows(i, j) = static_cast<S>(position_in(of(j), rows(i, j)));
    }
  }

 private:
  /// Ascending, with repeats.
  static std::vector<double> chosen_from(std::vector<double> values, Index bins) {
    std::ranges::sort(values);
    // A value counts for one bin at most, or a column of mostly zeros would get next to no knots.
    const Index most_repeats = ceil_divide(std::ssize(values), bins);
    std::vector<double> kept;
    Index distinct = 0;
    for (Index i = 0; i < std::ssize(values); ++i) {
      if (i == 0 || values[i] != values[i - 1]) ++distinct;
      if (i < most_repeats || values[i] != values[i - most_repeats]) kept.push_back(values[i]);
    }
    if (distinct <= 2 * bins) return kept;
    std::vector<double> quantiles;
    for (Index b = 0; b <= bins; ++b) quantiles.push_back(kept[b * (kept.size() - 1) / bins]);
    return quantiles;
  }

  static double position_in(std::span<const double> knots, double value) {
    const auto above = std::ranges::upper_bound(knots, value);
    if (above == knots.begin()) return 0;
    const auto whole = static_cast<double>(above - knots.begin() - 1);
    if (above == knots.end() || value == above[-1]) return whole;
    // The difference of two halves cannot overflow.
    const double width = *above / 2 - above[-1] / 2;
    return width > 0 ? whole + (value / 2 - above[-1] / 2) / width : whole;
  }

  std::vector<double> values_;
  std::vector<std::int64_t> ends_;
};

}  // namespace mensura::detail
