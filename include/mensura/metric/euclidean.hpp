#pragma once

#include <utility>

#include <mensura/data/scaling.hpp>
#include <mensura/metric/embedding.hpp>

namespace mensura {

/// The plain distance, on the rows as given or after scaling each column.
template <Real S>
class Euclidean : public detail::Embedding<Euclidean<S>, S> {
 public:
  /// Its name in a model file.
  static constexpr std::string_view kind = "euclidean";

  /// Throws OptionError unless `inputs` is at least 1.
  explicit Euclidean(Index inputs) : scaler_(inputs) {}
  /// The distance between rows after this centring and scaling.
  explicit Euclidean(Scaler<S> scaler) : scaler_(std::move(scaler)) {}

  /// From the arrays of a file. Throws DataError unless they are valid.
  static Euclidean from_bundle(const Bundle& bundle) {
    detail::check_kind(bundle, kind);
    return Euclidean(Scaler<S>::from_bundle(bundle));
  }

  /// The arrays that a file keeps of it.
  [[nodiscard]] Bundle to_bundle() const {
    Bundle bundle = detail::bundle_of_kind(kind);
    scaler_.add_to(bundle);
    return bundle;
  }

  /// The count of columns that it takes.
  [[nodiscard]] Index input_dimension() const { return scaler_.size(); }
  /// The length of an embedding.
  [[nodiscard]] Index output_dimension() const { return scaler_.size(); }
  /// The centring and scaling that rows get first.
  [[nodiscard]] const Scaler<S>& scaler() const& { return scaler_; }
  MENSURA_COPY_IF_TEMPORARY(scaler)

 private:
  friend detail::BlockMapper;

  void map_block(View<S> rows, View<S> out, detail::Place /*place*/) const {
    scaler_.apply(rows);
    out = rows;
  }

  [[nodiscard]] bool keeps_zeros() const { return keeps_zeros_; }

  [[nodiscard]] detail::SparseBlock<S> map_to_nonzeros(detail::SparseBlock<S> rows,
                                                       detail::Place /*place*/) const {
    detail::scale_nonzeros(scaler_, rows);
    return rows;
  }

  Scaler<S> scaler_;
  bool keeps_zeros_ =
      std::ranges::count(detail::values_of(scaler_.centre()), S(0)) == scaler_.size();
};

}  // namespace mensura
