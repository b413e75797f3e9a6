#pragma once

#include <utility>

#include <mensura/metric/embedding.hpp>
#include <mensura/numeric/network_layers.hpp>

namespace mensura {

/// The Euclidean distance between the outputs of a small network:
///
///     h = silu(W silu(f_1(x_1) + ... + f_n(x_n) + a) + b)
///     e(x) = (link(P h + c), A h + d)
///
/// Each f is a piecewise-linear curve, which is constant beyond the training rows' range. The first
/// outputs are predictions, and the others are axes of h. `Network` learns one.
template <Real S>
class NetworkMetric : public detail::Embedding<NetworkMetric<S>, S> {
 public:
  /// Its name in a model file.
  static constexpr std::string_view kind = "network";

  /// Only for use within the library. `link` applies to the first `predictions` of the `head`.
  NetworkMetric(detail::Knots knots, Matrix<S> curves, Matrix<S> hidden, Matrix<S> head,
                detail::LinkFunction link, Index predictions)
      : knots_(std::move(knots)),
        curves_(std::move(curves)),
        hidden_(std::move(hidden)),
        head_(std::move(head)),
        link_(link),
        predictions_(predictions) {
    detail::check_one_per_row(curves_.rows() - 1, knots_.size(), "curves");
    detail::check_columns(hidden_.inputs(), curves_.cols(), "hidden");
    detail::check_columns(head_.inputs(), hidden_.outputs(), "head");
    if (predictions < 1 || predictions > head_.outputs())
      detail::fail<DataError>("predictions: there cannot be ", predictions);
  }

  /// From the arrays of a file. Throws DataError unless they are valid.
  static NetworkMetric from_bundle(const Bundle& bundle) {
    detail::check_kind(bundle, kind);
    const std::int64_t link = bundle.integer("link");
    if (link < 0 || link > static_cast<int>(detail::LinkFunction::softmax))
      detail::fail<DataError>("link: ", link, " is not known");
    return {detail::Knots(bundle),
            bundle.numbers<S>("curves"),
            bundle.numbers<S>("hidden"),
            bundle.numbers<S>("head"),
            static_cast<detail::LinkFunction>(link),
            static_cast<Index>(bundle.integer("predictions"))};
  }

  /// The arrays that a file keeps of it.
  [[nodiscard]] Bundle to_bundle() const {
    Bundle bundle = detail::bundle_of_kind(kind);
    knots_.add_to(bundle);
    bundle.set_matrix("curves", curves_);
    bundle.set_matrix("hidden", hidden_.weights());
    bundle.set_matrix("head", head_.weights());
    bundle.set_integer("link", static_cast<int>(link_));
    bundle.set_integer("predictions", predictions_);
    return bundle;
  }

  /// The count of columns that it takes.
  [[nodiscard]] Index input_dimension() const { return knots_.columns(); }
  /// The length of an embedding.
  [[nodiscard]] Index output_dimension() const { return head_.outputs(); }
  /// The count of leading outputs that are predictions.
  [[nodiscard]] Index prediction_count() const { return predictions_; }

 private:
  friend detail::BlockMapper;

  void map_block(View<S> rows, View<S> out, detail::Place /*place*/) const {
    detail::Scratch<S> first(rows.rows(), hidden_.inputs());
    detail::Scratch<S> second(rows.rows(), hidden_.outputs());
    knots_.locate<S>(rows);
    detail::sum_curves<S>(knots_, curves_, rows, *first);
    detail::kernels<S>().silu(first->data(), nullptr, first->size());
    hidden_.apply(*first, *second);
    detail::kernels<S>().silu(second->data(), nullptr, second->size());
    head_.apply(*second, out);
    for (Index i = 0; i < out.rows(); ++i)
      detail::apply_link(link_, detail::row_span(out, i).first(predictions_));
  }

  detail::Knots knots_;
  Matrix<S> curves_;
  detail::DenseLayer<S> hidden_;
  detail::DenseLayer<S> head_;
  detail::LinkFunction link_;
  Index predictions_;
};

}  // namespace mensura
