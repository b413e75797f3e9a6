#pragma once

#include <filesystem>

#include <mensura/data/labels.hpp>
#include <mensura/metric/any_metric.hpp>

namespace mensura {

namespace detail {

template <Real S>
void write_plot(const std::filesystem::path& path, const AnyMetric<S>& metric, const Rows<S>& rows,
                const Labels& labels);

}  // namespace detail

/// Writes an SVG picture of up to 2,000 rows before and after `metric`, coloured by class, through
/// `write_file`. For rows in the plane it also shows the curves of a `Curvilinear`.
template <EmbeddingMetric M, RowDataOf<typename M::Scalar> X>
void write_plot(const std::filesystem::path& path, const M& metric, const X& rows,
                const Labels& labels) {
  using S = typename M::Scalar;
  detail::write_plot<S>(path, metric, detail::Rows<S>::for_model(rows, metric.input_dimension()),
                        labels);
}

}  // namespace mensura
