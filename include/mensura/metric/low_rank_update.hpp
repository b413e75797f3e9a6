#pragma once

#include <utility>

#include <mensura/core/bundle.hpp>
#include <mensura/metric/embedding.hpp>

namespace mensura {

/// The map x -> x + U'V x, a change of low rank to the identity. It costs 2 x rank x inputs for a
/// row, where a full matrix costs inputs squared.
template <Real S>
class LowRankUpdate : public detail::Embedding<LowRankUpdate<S>, S> {
 public:
  /// Its name in a model file.
  static constexpr std::string_view kind = "low_rank_update";

  /// V is `down` and U is `up`. Throws DataError unless both are rank x inputs, and finite.
  LowRankUpdate(Matrix<S> down, Matrix<S> up)
      : down_(std::move(down)),
        up_(std::move(up)),
        packed_down_(down_.transpose()),
        packed_up_(up_) {
    if (down_.size() == 0) detail::fail<DataError>("down: is empty");
    detail::check_one_per_row(up_.rows(), down_.rows(), "up");
    detail::check_columns(up_.cols(), down_.cols(), "up");
    detail::check_finite(down_, "down");
    detail::check_finite(up_, "up");
  }

  /// From the arrays of a file. Throws DataError unless they are valid.
  static LowRankUpdate from_bundle(const Bundle& bundle) {
    detail::check_kind(bundle, kind);
    return {bundle.numbers<S>("down"), bundle.numbers<S>("up")};
  }

  /// The arrays that a file keeps of it.
  [[nodiscard]] Bundle to_bundle() const {
    Bundle bundle = detail::bundle_of_kind(kind);
    bundle.set_matrix("down", down_);
    bundle.set_matrix("up", up_);
    return bundle;
  }

  /// The count of columns that it takes.
  [[nodiscard]] Index input_dimension() const { return down_.cols(); }
  /// The length of an embedding.
  [[nodiscard]] Index output_dimension() const { return down_.cols(); }
  /// V, rank x inputs.
  [[nodiscard]] const Matrix<S>& down() const& { return down_; }
  MENSURA_COPY_IF_TEMPORARY(down)
  /// U, rank x inputs.
  [[nodiscard]] const Matrix<S>& up() const& { return up_; }
  MENSURA_COPY_IF_TEMPORARY(up)

 private:
  friend detail::BlockMapper;

  void map_block(View<S> rows, View<S> out, detail::Place /*place*/) const {
    detail::Scratch<S> narrow(rows.rows(), down_.rows());
    detail::multiply(rows, packed_down_, *narrow);
    out = rows;
    detail::multiply(*narrow, packed_up_, out, detail::Write::add);
  }

  Matrix<S> down_;
  Matrix<S> up_;
  detail::Packed<S> packed_down_;
  detail::Packed<S> packed_up_;
};

}  // namespace mensura
