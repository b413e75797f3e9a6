#include <mensura/evaluate/retrieval.hpp>
#include <mensura/model/front_end.hpp>
#include <mensura/model/retrieval.hpp>

#include "state.hpp"

namespace mensura {
namespace detail {
namespace {

/// Calls `score(metric, encoded)`, where `encoded(data)` gives rows as that metric takes them.
template <class Score>
RetrievalScores with_metric_of(const Model& model, const Control& control, const Score& score) {
  return with_metric(model, [&]<Real S>(const AnyMetric<S>& metric) {
    return score(metric,
                 [&](const Data& data) { return input_for(model, data, control).rows<S>(); });
  });
}

}  // namespace
}  // namespace detail

RetrievalScores evaluate_retrieval(const Model& model, const Data& rows, const Labels& labels,
                                   const RetrievalOptions& options, const Control& control) {
  return detail::with_metric_of(model, control, [&](const auto& metric, const auto& encoded) {
    return evaluate_retrieval(metric, encoded(rows), labels, options, control);
  });
}

RetrievalScores evaluate_retrieval(const Model& model, const Data& queries,
                                   const Labels& query_labels, const Data& gallery,
                                   const Labels& gallery_labels, const RetrievalOptions& options,
                                   const Control& control) {
  return detail::with_metric_of(model, control, [&](const auto& metric, const auto& encoded) {
    return evaluate_retrieval(metric, encoded(queries), query_labels, encoded(gallery),
                              gallery_labels, options, control);
  });
}

RetrievalScores evaluate_retrieval(const Model& model, const Data& queries, const Data& documents,
                                   const Matches& matches, const RetrievalOptions& options,
                                   const Control& control) {
  return detail::with_metric_of(model, control, [&](const auto& metric, const auto& encoded) {
    return evaluate_retrieval(metric, encoded(queries), encoded(documents), matches, options,
                              control);
  });
}

}  // namespace mensura
