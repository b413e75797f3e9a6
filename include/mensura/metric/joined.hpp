#pragma once

#include <cmath>
#include <utility>
#include <vector>

#include <mensura/metric/any_metric.hpp>

namespace mensura {

/// Metrics side by side, on the same rows: the squared distance is the sum, over the parts, of
/// `weight` times the part's squared distance. The embedding holds theirs in order, each times the
/// root of its weight.
template <Real S>
class Joined : public detail::Embedding<Joined<S>, S> {
 public:
  static constexpr std::string_view kind = "joined";

  struct Part {
    AnyMetric<S> metric;
    double weight = 1;
  };

  /// As in `Joined<float>({{curves, 4}, {kernel, 1}})`. Throws DataError if there are no parts,
  /// they take rows of different widths, or a weight is negative or not finite.
  explicit Joined(std::vector<Part> parts)
      : parts_(std::make_shared<const std::vector<Part>>(std::move(parts))) {
    if (parts_->empty()) detail::fail<DataError>("parts: there must be at least one");
    for (const auto& [metric, weight] : *parts_) {
      detail::check_columns(metric.input_dimension(), input_dimension(), "a part's input");
      if (!detail::is_finite(weight) || weight < 0)
        detail::fail<DataError>("parts: a weight is ", weight,
                                "; it must be finite and not negative");
      outputs_ += metric.output_dimension();
    }
  }

  [[nodiscard]] Bundle to_bundle() const {
    Bundle bundle = detail::bundle_of_kind(kind);
    std::vector<double> weights;
    for (const auto& [metric, weight] : *parts_) {
      bundle.set_part(detail::concat("part", weights.size()), metric.to_bundle());
      weights.push_back(weight);
    }
    bundle.set("weights", {{std::ssize(weights)}, weights});
    return bundle;
  }

  [[nodiscard]] Index input_dimension() const { return parts_->front().metric.input_dimension(); }
  [[nodiscard]] Index output_dimension() const { return outputs_; }
  [[nodiscard]] const std::vector<Part>& parts() const& { return *parts_; }
  MENSURA_COPY_IF_TEMPORARY(parts)

 private:
  friend detail::BlockMapper;

  void map_block(View<S> rows, View<S> out, detail::Place place) const {
    detail::Scratch<S> copy(rows.rows(), rows.cols());  // A part may overwrite its rows.
    Index first = 0;
    for (const auto& [metric, weight] : *parts_) {
      *copy = rows;
      detail::Scratch<S> own(rows.rows(), metric.output_dimension());
      detail::BlockMapper::map(metric, *copy, *own, place);
      out.middleCols(first, own->cols()) = *own * static_cast<S>(std::sqrt(weight));
      first += own->cols();
    }
  }

  detail::Shared<std::vector<Part>> parts_;
  Index outputs_ = 0;
};

}  // namespace mensura
