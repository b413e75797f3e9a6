#pragma once

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include <mensura/search/scan.hpp>

namespace mensura {

/// A row for each query, nearest first.
template <Real S>
struct Neighbours {
  Matrix<Index> ids;
  Matrix<S> distances;  ///< For a `Similarity`: minus the similarity.
};

namespace detail {

template <Real S>
void set_neighbours(Neighbours<S>& found, Index query, const std::vector<Neighbour<S>>& nearest) {
  for (Index n = 0; n < found.ids.cols(); ++n) {
    found.distances(query, n) = nearest[n].distance;
    found.ids(query, n) = nearest[n].id;
  }
}

}  // namespace detail

/// Exact nearest neighbours under any metric or similarity. Rows get the ids 0, 1, 2, ... as they
/// are added; an id never changes and is never used again. At equal distances the lower comes
/// first.
///
/// A query costs one pass over the stored rows, which for an `EmbeddingMetric` is a matrix
/// product. No memory grows as queries x rows. As with a standard container, any number of threads
/// may search at once, but none while another adds or removes.
template <Proximity M>
class NeighbourIndex {
 public:
  using Scalar = typename M::Scalar;

  explicit NeighbourIndex(M model) : model_(std::move(model)) {}

  template <RowDataOf<Scalar> X>
  NeighbourIndex(M model, const X& rows, const Control& control = {}) : model_(std::move(model)) {
    add(rows, control);
  }

  /// An index that was moved from is empty.
  NeighbourIndex(NeighbourIndex&& other) noexcept(std::is_nothrow_move_constructible_v<M>)
      : model_(std::move(other.model_)), store_(std::exchange(other.store_, empty_store())) {}
  NeighbourIndex& operator=(NeighbourIndex&& other) noexcept(std::is_nothrow_move_assignable_v<M>)
    requires std::is_move_assignable_v<M>
  {
    model_ = std::move(other.model_);
    store_ = std::exchange(other.store_, empty_store());
    return *this;
  }
  NeighbourIndex(const NeighbourIndex&) = default;
  NeighbourIndex& operator=(const NeighbourIndex&) = default;
  ~NeighbourIndex() = default;

  [[nodiscard]] Index size() const { return store_.size; }
  [[nodiscard]] const M& metric() const& { return model_; }
  MENSURA_COPY_IF_TEMPORARY(metric)
  [[nodiscard]] bool contains(Index id) const { return store_.locate(id).has_value(); }

  /// Embeds and keeps `rows`, and returns the id of the first; the others follow. Throws DataError
  /// for a wrong width, a NaN or an infinity, and then adds none; nor does it if it is stopped.
  template <detail::InputOf<Scalar> X>
  Index add(const X& rows, const Control& control = {}) {
    const detail::Workers workers(control);
    return detail::add_points(store_, detail::to_points(model_, rows, "rows", workers), workers);
  }

  /// Throws DataError if no row has this id.
  void remove(Index id) { detail::remove_point(store_, id); }

  /// The `k` nearest rows of each query, or all rows if there are fewer.
  template <detail::InputOf<Scalar> X>
  [[nodiscard]] Neighbours<Scalar> search(const X& queries, Index k,
                                          const Control& control = {}) const {
    detail::check_at_least(k, 1, "k");
    const detail::Workers workers(control);
    return k_nearest(detail::query_points(model_, queries, workers), {}, std::min(k, size()),
                     workers);
  }

  /// The `k` nearest other rows of each stored row, in order of id. A row is left out by its id, so
  /// its duplicates are found.
  [[nodiscard]] Neighbours<Scalar> search_self(Index k, const Control& control = {}) const {
    std::vector<Index> ids;
    for (const detail::Page<S>& page : store_.pages)
      ids.insert(ids.end(), page.ids.begin(), page.ids.end());
    return search_self(ids, k, control);
  }

  /// The same for the stored rows with these ids. Throws DataError for an id that no row has.
  [[nodiscard]] Neighbours<Scalar> search_self(std::span<const Index> ids, Index k,
                                               const Control& control = {}) const {
    detail::check_at_least(k, 1, "k");
    return k_nearest(store_.points_of(ids), ids, std::min(k, std::max<Index>(size() - 1, 0)),
                     detail::Workers(control));
  }

  /// For each query, the rows within `limits`, nearest first.
  template <detail::InputOf<Scalar> X>
  [[nodiscard]] std::vector<std::vector<Neighbour<Scalar>>> search_within(
      const X& queries, const SearchLimits& limits, const Control& control = {}) const {
    detail::check_at_least(limits.k, 1, "k");
    detail::check_at_least(limits.radius, Metric<M> ? 0 : -detail::largest<double>, "radius");
    const detail::Workers workers(control);
    const Matrix<S> points = detail::query_points(model_, queries, workers);
    std::vector<std::vector<Neighbour<S>>> found(points.rows());
    const auto keep = [&](Index query, std::vector<Neighbour<S>> nearest) {
      found[query] = std::move(nearest);
    };
    detail::scan<S>(store_, {points, {}, limits, detail::separation_of(model_), keep}, workers);
    return found;
  }

 private:
  using S = Scalar;

  static detail::PointStore<S> empty_store() { return {.is_euclidean = EmbeddingMetric<M>}; }

  [[nodiscard]] Neighbours<S> k_nearest(const Matrix<S>& queries, std::span<const Index> own_ids,
                                        Index k, const detail::Workers& workers) const {
    detail::check_memory(static_cast<double>(queries.rows()) * k * (sizeof(Index) + sizeof(S)),
                         "the neighbours");
    Neighbours<S> found{Matrix<Index>(queries.rows(), k), Matrix<S>(queries.rows(), k)};
    const auto keep = [&](Index query, const std::vector<Neighbour<S>>& nearest) {
      detail::set_neighbours(found, query, nearest);
    };
    if (k > 0)
      detail::scan<S>(store_, {queries, own_ids, {.k = k}, detail::separation_of(model_), keep},
                      workers);
    return found;
  }

  M model_;
  detail::PointStore<S> store_ = empty_store();
};

namespace detail {

/// For a vote of the `k` nearest of `rows`, which have `entries` of supervision called `name`.
inline void check_voters(Index rows, Index entries, std::string_view name, Index k) {
  check_at_least(k, 1, "k");
  if (rows == 0) fail<DataError>("rows: there are none");
  check_one_per_row(entries, rows, name);
}

}  // namespace detail
}  // namespace mensura
