#include <mensura/model/front_end.hpp>
#include <mensura/search/expansion.hpp>
#include <mensura/search/reranking.hpp>

#include "state.hpp"

// The members of `Model` that find the nearest known rows.

namespace mensura {
namespace detail {
namespace {

/// `Model::search_each` in one partition. Without `queries`, each of its rows is one.
template <Real S, std::invocable<NearRow, std::vector<NearRow>> Found>
void search(const Partition<S>& partition, const std::vector<std::string>& kept,
            const std::optional<Rows<S>>& queries, const SearchOptions& options, const Found& found,
            const Control& control) {
  NeighbourIndex index = partition.index();
  const AnyMetric<S> metric = index.metric();
  const auto deliver = [&](const Neighbours<S>& nearest, Index first) {
    for (Index i = 0; i < nearest.ids.rows(); ++i)
      found(queries ? NearRow{first + i} : near_row(partition, kept, first + i, 0),
            near_rows(partition, kept, nearest, i));
  };
  const auto embedded = [&](const Rows<S>& rows) {
    return Rows<S>::owning(query_points(metric, rows, Workers(control)));
  };
  if (options.expand || options.rerank) {  // These start from the embeddings.
    const auto gallery =
        Rows<S>::owning(IndexParts::store(index).points_at(first_indices(index.size())));
    AnyMetric<S> after = Euclidean<S>(metric.output_dimension());
    if (options.expand) after = Expanded(after, gallery, {.count = *options.expand}, control);
    if (options.rerank) {  // It needs all queries at once.
      Neighbours<S> all =
          queries ? Reranking{}.search(after, embedded(*queries), gallery, options.k, control)
                  : Reranking{}.search_self(after, gallery, options.k, control);
      for (Index& id : values_of(all.ids)) id = partition.numbers()[id];
      deliver(all, 0);
      return;
    }
    index = NeighbourIndex(after, partition.numbers().all(), gallery, control);
  }
  constexpr Index most_results = 500'000;  // In memory at once.
  const Index size =
      std::clamp<Index>(most_results / std::min(options.k, index.size() + 1), 1, queries_per_batch);
  const std::vector<Index> all = first_indices(queries ? queries->rows() : index.size());
  const auto batch_of = [&](Block block) {
    return some_rows(*queries, std::span(all).subspan(block.first, block.size));
  };
  for_each_block(queries && std::ssize(all) > size ? std::ssize(all) : 0, queries_per_batch, 1,
                 [&](Block block) {
                   query_points(metric, batch_of(block),
                                Workers(control));  // Refuses a bad one in time.
                 });
  for_each_block(std::ssize(all), size, 1, [&](Block block) {
    if (!queries)
      return deliver(
          index.search_self(std::span(partition.numbers().all()).subspan(block.first, block.size),
                            options.k, control),
          block.first);
    deliver(index.search(options.expand ? embedded(batch_of(block)) : batch_of(block), options.k,
                         control),
            block.first);
  });
}

/// The same for queries of any `partitions`. The results of several are held until all are there.
template <Real S, std::invocable<NearRow, std::vector<NearRow>> Found>
void search(const KnownRows<S>& known, const std::vector<std::string>& kept, const Rows<S>& queries,
            const Labels& partitions, const SearchOptions& options, const Found& found,
            const Control& control) {
  if (const Partition<S>* const only =
          partitions.class_count() == 1 ? known.find(partitions[0]) : nullptr)
    return search<S>(*only, kept, queries, options, found, control);
  check_columns(queries.cols(), known.metric.input_dimension(), queries.name());
  std::vector<std::vector<NearRow>> all(queries.rows());
  for_each_asked(known, partitions,
                 [&](const Partition<S>& partition, const std::vector<Index>& own) {
                   const auto keep = [&](const NearRow& query, std::vector<NearRow> nearest) {
                     all[own[query.row]] = std::move(nearest);
                   };
                   search<S>(partition, kept, some_rows(queries, own), options, keep, control);
                 });
  for (Index query = 0; query < queries.rows(); ++query)
    found(NearRow{query}, std::move(all[query]));
}

/// `Model::search_each`. If the results `are_held`, they must fit in memory.
void search_model(const Model& model, const std::optional<Data>& queries,
                  const SearchOptions& options,
                  const std::function<void(const NearRow&, std::vector<NearRow>)>& found,
                  bool are_held, const Control& control) {
  check_at_least(options.k, 1, "k");
  check_at_least(options.expand, 1, "the expand option");
  if (!model.has_index()) fail<DataError>("the model has no known rows to search among; add some");
  const std::vector<std::string>& kept = model.metadata().kept_columns;
  std::visit(
      [&]<Real S>(const KnownRows<S>& known) {
        if (!queries) {
          known.partitions.for_each([&](const auto& partition) {
            search<S>(*partition, kept, {}, options, found, control);
          });
          return;
        }
        const Input input = input_for(model, *queries, control);
        const Labels partitions = partitions_of(model, input, options.partitions);
        if (are_held || partitions.class_count() > 1)
          check_neighbours_fit(model, input.size(), most_neighbours(known, partitions, options.k));
        search(known, kept, input.rows<S>(), partitions, options, found, control);
      },
      ModelState::of(model).known);
}

}  // namespace
}  // namespace detail

void Model::search_each(const std::optional<Data>& queries, const SearchOptions& options,
                        const std::function<void(const NearRow&, std::vector<NearRow>)>& found,
                        const Control& control) const {
  detail::search_model(*this, queries, options, found, false, control);
}

std::vector<std::vector<NearRow>> Model::search(const Data& queries, const SearchOptions& options,
                                                const Control& control) const {
  std::vector<std::vector<NearRow>> all;
  const auto keep = [&](const NearRow& /*query*/, std::vector<NearRow> nearest) {
    all.push_back(std::move(nearest));
  };
  detail::search_model(*this, queries, options, keep, true, control);
  return all;
}

}  // namespace mensura
