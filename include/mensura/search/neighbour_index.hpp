#pragma once

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include <mensura/search/row_ids.hpp>
#include <mensura/search/scan.hpp>

namespace mensura {

namespace detail {
struct IndexParts;
}  // namespace detail

/// Exact nearest neighbours under any metric or similarity.
///
/// Rows have ids of your choice, if the first come with them. Otherwise their ids are their numbers
/// 0, 1, 2, ... in order of adding, which never change and are never used again. At equal distances
/// the row that was added first comes first.
///
/// A query costs one pass over the stored rows. Under an `EmbeddingMetric` that reads their 8-bit
/// codes, or their non-zeros if they are sparse. No matrix of queries x rows is ever held. A change
/// that throws, or is stopped, leaves the index as it was. As with a standard container, any number
/// of threads may search at once, but none while another changes it. Copies are independent, and
/// cost next to nothing, since they share all that neither has changed.
template <Proximity M, RowId Id = Index>
class NeighbourIndex {
 public:
  /// The precision: float or double.
  using Scalar = typename M::Scalar;

  /// An empty index.
  explicit NeighbourIndex(M model) : model_(std::move(model)) {}

  /// An index of `rows`, which are numbered from 0.
  template <RowDataOf<Scalar> X>
    requires std::same_as<Id, Index>
  NeighbourIndex(M model, const X& rows, const Control& control = {}) : model_(std::move(model)) {
    add(rows, control);
  }

  /// An index of `rows`, under ids of your own.
  template <RowDataOf<Scalar> X>
  NeighbourIndex(M model, const IdList<Id>& ids, const X& rows, const Control& control = {})
      : model_(std::move(model)) {
    add(ids, rows, control);
  }

  /// An index that was moved from is empty.
  NeighbourIndex(NeighbourIndex&& other) noexcept(std::is_nothrow_move_constructible_v<M>)
      : model_(std::move(other.model_)),
        store_(std::exchange(other.store_, empty_store())),
        ids_(std::exchange(other.ids_, {})) {}
  /// Leaves `other` empty.
  NeighbourIndex& operator=(NeighbourIndex&& other) noexcept(std::is_nothrow_move_assignable_v<M>)
    requires std::is_move_assignable_v<M>
  {
    model_ = std::move(other.model_);
    store_ = std::exchange(other.store_, empty_store());
    ids_ = std::exchange(other.ids_, {});
    return *this;
  }
  /// A copy shares the embeddings, and never sees a later change.
  NeighbourIndex(const NeighbourIndex&) = default;
  /// As the copy constructor.
  NeighbourIndex& operator=(const NeighbourIndex&) = default;
  ~NeighbourIndex() = default;

  /// The count of rows.
  [[nodiscard]] Index size() const { return store_.size(); }
  /// The metric that it searches by.
  [[nodiscard]] const M& metric() const& { return model_; }
  MENSURA_COPY_IF_TEMPORARY(metric)
  /// Whether a row has this id.
  [[nodiscard]] bool contains(const Id& id) const { return ids_.find(id).has_value(); }

  /// The ids of all rows, in order of adding. After a change, the first call lists them.
  [[nodiscard]] const std::vector<Id>& ids() const& { return ids_.all(); }
  MENSURA_COPY_IF_TEMPORARY(ids)

  /// A copy of these rows' embeddings. Throws DataError for an unknown id.
  [[nodiscard]] Matrix<Scalar> embeddings(const IdList<Id>& ids) const
    requires EmbeddingMetric<M>
  {
    if (ids.values.empty()) return Matrix<Scalar>(0, model_.output_dimension());
    return store_.points_at(ids_.positions_of(ids.values)).matrix();
  }

  /// The same rows under other ids, one for each in order of adding. Nothing is embedded again.
  /// Throws DataError for another count, or a repeated id.
  template <std::ranges::input_range Range, RowId Other = detail::IdIn<Range>>
  [[nodiscard]] NeighbourIndex<M, Other> with_ids(const Range& ids) const {
    return {model_, store_, detail::RowIds<Other>(ids_.numbers(), IdList<Other>(ids).values)};
  }

  /// The same rows under their numbers.
  [[nodiscard]] NeighbourIndex<M> numbered() const {
    return {model_, store_, detail::RowIds<Index>(ids_.numbers())};
  }

  /// The rows with these ids, as an index of their own. Ids that no row has are passed over. Making
  /// it and searching it take time in proportion to the list, so keep it for as long as that holds.
  [[nodiscard]] NeighbourIndex within(const IdList<Id>& ids, const Control& control = {}) const {
    const std::vector<Index> positions = ids_.positions_among(ids.values);
    return {model_, detail::with_only(store_, positions, detail::Workers(control)),
            ids_.select(positions)};
  }

  /// Embeds and keeps `rows`, and returns the number of the first; the others follow. Throws
  /// DataError for a wrong width, a NaN or an infinity, or if the index has ids of your choice.
  template <detail::InputOf<Scalar> X>
    requires std::same_as<Id, Index>
  Index add(const X& rows, const Control& control = {}) {
    if (ids_.are_chosen())
      detail::fail<DataError>("the index has ids of your choice, so new rows need ids too");
    const Index first = ids_.next_number();
    const detail::Rows<S> given = checked(rows);
    append(given, ids_.fresh_numbers(given.rows()), nullptr, control);
    return first;
  }

  /// The same with an id for each row. Also throws DataError for an id that is repeated or in use,
  /// or if the index has numbered its rows.
  template <detail::InputOf<Scalar> X>
  void add(const IdList<Id>& ids, const X& rows, const Control& control = {}) {
    if (!ids_.are_chosen() && ids_.next_number() > 0)
      detail::fail<DataError>("the index numbers its rows; with_ids gives one that takes ids");
    const detail::Rows<S> given = checked(rows);
    detail::check_one_per_row(std::ssize(ids.values), given.rows(), "ids");
    ids_.check_new(ids.values);
    append(given, ids_.fresh_numbers(given.rows()), &ids.values, control);
  }

  /// Puts `rows` in the places of those with these ids. Throws DataError for a bad row, or an id
  /// that is unknown or repeated.
  template <detail::InputOf<Scalar> X>
  void replace(const IdList<Id>& ids, const X& rows, const Control& control = {}) {
    const detail::Workers workers(control);
    const detail::Rows<S> given = checked(rows);
    detail::check_one_per_row(std::ssize(ids.values), given.rows(), "ids");
    static_cast<void>(ids_.distinct_positions_of(ids.values));
    store_ = detail::with_replaced<S>(store_, ids_.positions_of(ids.values),
                                      detail::to_points(model_, given, "rows", workers), workers);
  }

  /// Removes the rows with these ids. Many in one call cost far less than one at a time. Throws
  /// DataError for an id that is unknown or repeated.
  void remove(const IdList<Id>& ids) {
    const std::vector<Index> positions = ids_.distinct_positions_of(ids.values);
    take(detail::with_removed(store_, positions, 1), ids_.without(positions));
  }

  /// The `k` nearest rows of each query, or all rows if there are fewer. Throws DataError for a
  /// wrong width, a NaN or an infinity.
  template <detail::InputOf<Scalar> X>
  [[nodiscard]] Neighbours<Scalar, Id> search(const X& queries, Index k,
                                              const Control& control = {}) const {
    detail::check_at_least(k, 1, "k");
    const detail::Workers workers(control);
    return named(
        k_nearest(store_.alike(detail::query_points(model_, queries, workers)), {}, k, workers));
  }

  /// The `k` nearest other rows of each stored row, in order of adding. A row is left out by its
  /// id, so its duplicates are found.
  [[nodiscard]] Neighbours<Scalar, Id> search_self(Index k, const Control& control = {}) const {
    return search_self(ids(), k, control);
  }

  /// The same for the stored rows with these ids. Throws DataError for an id that no row has.
  [[nodiscard]] Neighbours<Scalar, Id> search_self(std::span<const Id> ids, Index k,
                                                   const Control& control = {}) const {
    detail::check_at_least(k, 1, "k");
    const std::vector<Index> own = ids_.positions_of(ids);
    return named(k_nearest(store_.points_at(own), own, k, detail::Workers(control)));
  }

  /// For each query, the rows within `limits`, nearest first.
  template <detail::InputOf<Scalar> X>
  [[nodiscard]] std::vector<std::vector<Neighbour<Scalar, Id>>> search_within(
      const X& queries, const BasicSearchLimits<Id>& limits, const Control& control = {}) const {
    detail::check_at_least(limits.k, 1, "k");
    detail::check_at_least(limits.radius, Metric<M> ? 0 : -detail::largest<double>, "radius");
    const detail::Workers workers(control);
    const detail::Points<S> points = store_.alike(detail::query_points(model_, queries, workers));
    SearchLimits by_position{limits.k, limits.radius};
    if (limits.filter)
      by_position.filter = [&, all = std::span(ids())](Index position) {
        return limits.filter(all[position]);
      };
    std::vector<std::vector<Neighbour<S, Id>>> found(points.rows());
    const auto keep = [&](Index query, const std::vector<Neighbour<S>>& nearest) {
      found[query].reserve(nearest.size());
      for (const auto& [distance, position] : nearest)
        found[query].push_back({distance, ids_[position]});
    };
    detail::scan<S>(store_, {points, {}, by_position, detail::dissimilarity_of(model_), keep},
                    workers);
    return found;
  }

 private:
  using S = Scalar;
  friend detail::IndexParts;
  template <Proximity, RowId>
  friend class NeighbourIndex;

  NeighbourIndex(M model, detail::PointStore<S> store, detail::RowIds<Id> ids)
      : model_(std::move(model)), store_(std::move(store)), ids_(std::move(ids)) {}

  static detail::PointStore<S> empty_store() {
    return {.is_euclidean = EmbeddingMetric<M>, .is_served = true};
  }

  /// It cannot fail.
  void take(detail::PointStore<S> store, detail::RowIds<Id> ids) {
    store_ = std::move(store);
    ids_ = std::move(ids);
  }

  void append(const detail::Rows<S>& rows, const detail::RowNumbers& numbers,
              const std::vector<Id>* ids, const Control& control) {
    take(store_with(rows, detail::Workers(control)), ids_.with(numbers, ids));
  }

  template <class X>
  [[nodiscard]] detail::Rows<S> checked(const X& rows) const {
    return detail::Rows<S>::for_model(rows, model_.input_dimension());
  }

  [[nodiscard]] detail::PointStore<S> store_with(const detail::Rows<S>& rows,
                                                 const detail::Workers& workers) const {
    if constexpr (EmbeddingMetric<M>) {
      const auto embed = [&](detail::Block block,
                             const detail::Workers& some) -> detail::Points<S> {
        Matrix<S> out(block.size, model_.output_dimension());
        detail::embed_rows(model_, rows, out, some, block.first);
        return out;
      };
      const double numbers =
          static_cast<double>(rows.rows()) * static_cast<double>(model_.output_dimension());
      if (!detail::stays_sparse(model_, rows))
        return detail::with_added<S>(store_, {rows.rows(), numbers, embed}, workers);
    }
    const detail::Points<S> points = detail::to_points(model_, rows, "rows", workers);
    return detail::with_added(store_, detail::NewPoints<S>::of(points), workers);
  }

  /// With positions for ids.
  [[nodiscard]] Neighbours<S> k_nearest(const detail::Points<S>& points, std::span<const Index> own,
                                        Index k, const detail::Workers& workers) const {
    return detail::k_nearest(store_, points, own, k, detail::dissimilarity_of(model_), workers);
  }

  [[nodiscard]] Neighbours<S, Id> named(Neighbours<S> found) const {
    const detail::RowIds<Id>& all = ids_;
    if constexpr (std::same_as<Id, Index>) {
      for (Index& id : detail::values_of(found.ids)) id = all[id];
      return found;
    } else {
      Matrix<Id> names(found.ids.rows(), found.ids.cols());
      for (Index n = 0; n < names.size(); ++n) names(n) = all[found.ids(n)];
      return {std::move(names), std::move(found.distances)};
    }
  }

  M model_;
  detail::PointStore<S> store_ = empty_store();
  detail::RowIds<Id> ids_;
};

/// Deduces the type of id from the list.
template <Proximity M, std::ranges::input_range Range, RowData X>
NeighbourIndex(M, const Range&, const X&, const Control& = {})
    -> NeighbourIndex<M, detail::IdIn<Range>>;

namespace detail {

/// What votes and files need of an index: its rows by position.
struct IndexParts {
  static const auto& store(const auto& index) { return index.store_; }
  static const auto& ids(const auto& index) { return index.ids_; }
  static void take(auto& index, const auto& store, const auto& ids) { index.take(store, ids); }

  /// For rows whose numbers are given out by the owner of several indexes.
  static void append(auto& index, const auto& rows, const RowNumbers& numbers,
                     const Control& control) {
    index.append(index.checked(rows), numbers, nullptr, control);
  }

  template <class M, class Id>
  static NeighbourIndex<M, Id> assemble(M model, PointStore<typename M::Scalar> store,
                                        RowIds<Id> ids) {
    return {std::move(model), std::move(store), std::move(ids)};
  }
};

}  // namespace detail
}  // namespace mensura
