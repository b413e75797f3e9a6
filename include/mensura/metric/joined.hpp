#pragma once

#include <cmath>
#include <utility>
#include <vector>

#include <mensura/metric/any_metric.hpp>

namespace mensura {

namespace detail {

/// The rows of `parts` side by side, each part times its factor.
template <Real S>
SparseBlock<S> side_by_side(std::span<const SparseBlock<S>> parts,
                            std::span<const double> factors) {
  Index width = 0;
  for (const SparseBlock<S>& part : parts) width += part.cols();
  SparseBlock<S> joined(width);
  for (Index i = 0; i < parts[0].rows(); ++i) {
    for (Index p = 0, first = 0; p < std::ssize(parts); first += parts[p++].cols()) {
      for (const auto [column, value] : parts[p].row(i))
        joined.add(first + column, value * static_cast<S>(factors[p]));
    }
    joined.end_row();
  }
  return joined;
}

/// The embeddings of a `Joined`, given those of its parts.
template <Real S>
Points<S> joined_points(const std::vector<Points<S>>& parts, const std::vector<double>& weights) {
  bool is_sparse = false;
  for (std::size_t p = 0; p < parts.size(); ++p)
    is_sparse = is_sparse || (parts[p].is_sparse() && weights[p] > 0);
  if (is_sparse) {
    std::vector<SparseBlock<S>> blocks;
    std::vector<double> factors;
    for (std::size_t p = 0; p < parts.size(); ++p) {
      blocks.push_back(Points(parts[p]).nonzeros());
      factors.push_back(std::sqrt(weights[p]));
    }
    return side_by_side<S>(blocks, factors);
  }
  Index width = 0;
  for (std::size_t p = 0; p < parts.size(); ++p) width += weights[p] > 0 ? parts[p].cols() : 0;
  Matrix<S> joined(parts[0].rows(), width);
  Index first = 0;
  for (std::size_t p = 0; p < parts.size(); ++p) {
    if (weights[p] == 0) continue;
    joined.middleCols(first, parts[p].cols()) =
        parts[p].dense * static_cast<S>(std::sqrt(weights[p]));
    first += parts[p].cols();
  }
  return joined;
}

}  // namespace detail

/// Metrics side by side, on the same rows: the squared distance is the sum, over the parts, of
/// `weight` times the part's squared distance. The embedding holds theirs in order, each times the
/// root of its weight.
template <Real S>
class Joined : public detail::Embedding<Joined<S>, S> {
 public:
  /// Its name in a model file.
  static constexpr std::string_view kind = "joined";

  /// One of the metrics that are joined.
  struct Part {
    AnyMetric<S> metric;  ///< The metric.
    double weight = 1;    ///< The factor on its squared distance.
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

  /// The arrays that a file keeps of it.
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

  /// The count of columns that it takes.
  [[nodiscard]] Index input_dimension() const { return parts_->front().metric.input_dimension(); }
  /// The length of an embedding.
  [[nodiscard]] Index output_dimension() const { return outputs_; }
  /// The metrics and their weights.
  [[nodiscard]] const std::vector<Part>& parts() const& { return *parts_; }
  MENSURA_COPY_IF_TEMPORARY(parts)

 private:
  friend detail::BlockMapper;

  using Sparse = detail::SparseBlock<S>;

  // A part may overwrite its rows, so each gets a copy.

  void map_block(View<S> rows, View<S> out, detail::Place place) const {
    detail::Scratch<S> copy(rows.rows(), rows.cols());
    map_parts(out, [&](const AnyMetric<S>& part, View<S> own) {
      *copy = rows;
      detail::BlockMapper::map(part, *copy, own, place);
    });
  }

  void map_block(const Sparse& rows, View<S> out, detail::Place place) const {
    map_parts(out, [&](const AnyMetric<S>& part, View<S> own) {
      detail::BlockMapper::map(part, rows, own, place);
    });
  }

  template <std::invocable<const AnyMetric<S>&, View<S>> Map>
  void map_parts(View<S>& out, const Map& map) const {
    Index first = 0;
    for (const auto& [metric, weight] : *parts_) {
      detail::Scratch<S> own(out.rows(), metric.output_dimension());
      map(metric, *own);
      out.middleCols(first, own->cols()) = *own * static_cast<S>(std::sqrt(weight));
      first += own->cols();
    }
  }

  [[nodiscard]] Index direction_width() const {
    const auto& [metric, weight] = parts_->front();
    return weight > 0 ? detail::BlockMapper::direction_width(metric) : 0;
  }

  /// A part that keeps them is as wide as the rows, and so much wider than the others.
  [[nodiscard]] bool keeps_zeros() const {
    return std::ranges::any_of(
        *parts_, [](const Part& part) { return detail::BlockMapper::keeps_zeros(part.metric); });
  }

  [[nodiscard]] Sparse map_to_nonzeros(const Sparse& rows, detail::Place place) const {
    std::vector<Sparse> embedded;
    std::vector<double> factors;
    for (const auto& [metric, weight] : *parts_) {
      embedded.push_back(detail::BlockMapper::map_to_nonzeros(metric, rows, place));
      factors.push_back(std::sqrt(weight));
    }
    return detail::side_by_side<S>(embedded, factors);
  }

  detail::Shared<std::vector<Part>> parts_;
  Index outputs_ = 0;
};

}  // namespace mensura
