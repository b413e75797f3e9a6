#pragma once

#include <cstdint>
#include <vector>

#include <mensura/data/rows.hpp>

namespace mensura {

/// One or more real values for each row. The constructors throw DataError at a NaN or an infinity.
class Targets {
 public:
  /// What `Rkml` measures them from.
  enum class Origin : std::uint8_t {
    mean,  ///< So that an offset changes no distance.
    zero,  ///< For values whose inner products are the similarities wanted.
  };

  /// rows x targets; a column vector is one target.
  template <DenseRows X>
  explicit Targets(const X& values, Origin origin = Origin::mean)
      : values_(detail::Rows(values, "targets").read_all().template cast<double>()),
        origin_(origin) {
    if (values_.cols() == 0) detail::fail<DataError>("targets: they have no columns");
  }

  /// One target for each row.
  template <Real T>
  explicit Targets(const std::vector<T>& values, Origin origin = Origin::mean)
      : Targets(detail::as_row(std::span(values)).transpose(), origin) {}

  /// What `Rkml` measures the targets from.
  [[nodiscard]] Origin origin() const { return origin_; }
  /// The count of rows.
  [[nodiscard]] Index size() const { return values_.rows(); }
  /// Rows x targets.
  [[nodiscard]] const Matrix<double>& values() const& { return values_; }
  MENSURA_COPY_IF_TEMPORARY(values)

  /// The targets of `rows`, in that order. Throws DataError for a row out of range.
  [[nodiscard]] Targets select(std::span<const Index> rows) const {
    for (const Index row : rows) detail::check_row_index(row, size(), "Targets::select");
    Targets selected;
    selected.origin_ = origin_;
    selected.values_.resize(std::ssize(rows), values_.cols());
    for (Index i = 0; i < selected.size(); ++i)
      std::copy_n(&values_(rows[i], 0), values_.cols(), &selected.values_(i, 0));
    return selected;
  }

 private:
  Targets() = default;

  Matrix<double> values_;
  Origin origin_ = Origin::mean;
};

}  // namespace mensura
