#include <mensura/metric/joined.hpp>
#include <mensura/metric/normalized.hpp>
#include <mensura/search/expansion.hpp>
#include <mensura/search/reranking.hpp>
#include <mensura/table/explain.hpp>

#include "../match/explain.hpp"
#include "state.hpp"

// The members of `Model` that answer queries.

namespace mensura {
namespace detail {
namespace {

/// Queries are embedded so many at a time, so that memory does not grow with their count.
constexpr Index queries_per_batch = 3072;

template <Real S>
std::vector<NearRow> near_rows(const Partition<S>& partition, const Neighbours<S>& found,
                               Index query) {
  std::vector<NearRow> nearest;
  for (Index n = 0; n < found.ids.cols(); ++n)
    nearest.push_back(near_row_numbered(partition, found.ids(query, n), found.distances(query, n)));
  return nearest;
}

/// The probabilities are those of all `classes`, and 0 for one that the partition lacks.
template <Real S>
void classify(const Partition<S>& partition, const Labels* classes, const Rows<S>& queries,
              const PredictOptions& options, const Control& control, std::span<Prediction> out) {
  if (classes != nullptr) {
    const ClassProbabilities found = partition.rows.probabilities(queries, control);
    std::vector<Index> places;
    for (const std::string& name : found.classes) places.push_back(classes->find(name).value_or(0));
    for (Index i = 0; i < queries.rows(); ++i) {
      out[i] = {found.predicted[i], found.confidence(i), found.predicted[i].empty(),
                std::vector<double>(classes->class_count(), 0)};
      for (Index c = 0; c < found.values.cols(); ++c)
        out[i].probabilities[places[c]] = found.values(i, c);
    }
    if (options.neighbours == 0) return;
  }
  const std::vector<Answer<S>> answers = partition.rows.answers(queries, control);
  for (Index i = 0; i < queries.rows(); ++i) {
    const auto& [label, is_rejected, probability, nearest, voters] = answers[i];
    std::tie(out[i].label, out[i].probability, out[i].is_rejected) =
        std::tie(label, probability, is_rejected);
    for (const auto& voter :
         std::span(voters).first(std::min(options.neighbours, std::ssize(voters))))
      out[i].neighbours.push_back(near_row_numbered(partition, voter.id, voter.distance));
  }
}

template <Real S>
void predict_values(const Partition<S>& partition, Vote vote, const Points<S>& queries,
                    const Workers& workers, std::span<Prediction> out) {
  if (vote.rule == Vote::Rule::centroid || vote.balanced) vote = {};  // Those are for the labels.
  const auto targets_of = [&](Index row) { return std::span(partition.targets[row]); };
  const auto decide = [&](const Voters<S>& voters) {
    return mean_and_spread(voters, vote, targets_of);
  };
  for (Index i = 0; const Matrix<double>& found :
                    decide_each(partition.index(), queries, vote.voters(), workers, decide)) {
    out[i].values.assign(found.row(0).begin(), found.row(0).end());
    out[i++].spreads.assign(found.row(1).begin(), found.row(1).end());
  }
}

template <Real S>
void predict_tags(const Partition<S>& partition, Index k, Index count, const Points<S>& queries,
                  const Workers& workers, std::span<Prediction> out) {
  const auto tags_of = [&](Index row) { return std::span(partition.tags[row]); };
  const auto decide = [&](const Voters<S>& voters) {
    return best_tags(voters, k, count, tags_of, partition.tag_names->names());
  };
  for (Index i = 0; const std::vector<Tags::Entry>& found :
                    decide_each(partition.index(), queries, k, workers, decide)) {
    for (const auto [tag, share] : found)
      out[i].tags.emplace_back(partition.tag_names->name(tag), share);
    ++i;
  }
}

template <Real S>
std::vector<Prediction> predict(const ModelState& state, const Partition<S>& partition,
                                const Rows<S>& queries, const PredictOptions& options,
                                const Control& control) {
  std::vector<Prediction> out(queries.rows());
  const Vote vote = state.usual_vote();
  if (partition.labelled() > 0) {
    classify(partition, options.probabilities ? &state.all_classes() : nullptr, queries, options,
             control, out);
  } else if (const Index k = std::min(options.neighbours, vote.voters()); k > 0) {
    const Neighbours<S> found = partition.index().search(queries, k, control);
    for (Index i = 0; i < queries.rows(); ++i) out[i].neighbours = near_rows(partition, found, i);
  }
  if (partition.targets.size() + partition.tags.size() == 0) return out;
  const Workers workers(control);
  const Points<S> points = points_to_vote_on(partition.index(), queries, workers);
  if (partition.targets.size() > 0) predict_values(partition, vote, points, workers, out);
  if (partition.tags.size() > 0)
    predict_tags(partition, vote.k.value_or(usual_tag_voters), options.tags, points, workers, out);
  return out;
}

template <Real S>
bool can_vote(const Partition<S>* partition) {
  return partition != nullptr &&
         partition->labelled() + partition->targets.size() + partition->tags.size() > 0;
}

/// `Model::search_each` in one partition. Without `queries`, each of its rows is one.
template <Real S, std::invocable<NearRow, std::vector<NearRow>> Found>
void search(const Partition<S>& partition, const std::optional<Rows<S>>& queries,
            const SearchOptions& options, const Found& found, const Control& control) {
  NeighbourIndex index = partition.index();
  const AnyMetric<S> metric = index.metric();
  const auto deliver = [&](const Neighbours<S>& nearest, Index first) {
    for (Index i = 0; i < nearest.ids.rows(); ++i)
      found(queries ? NearRow{first + i} : near_row(partition, first + i, 0),
            near_rows(partition, nearest, i));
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
void search(const KnownRows<S>& known, const Rows<S>& queries, const Labels& partitions,
            const SearchOptions& options, const Found& found, const Control& control) {
  if (const Partition<S>* const only =
          partitions.class_count() == 1 ? known.find(partitions[0]) : nullptr)
    return search<S>(*only, queries, options, found, control);
  check_columns(queries.cols(), known.metric.input_dimension(), queries.name());
  std::vector<std::vector<NearRow>> all(queries.rows());
  for_each_asked(known, partitions,
                 [&](const Partition<S>& partition, const std::vector<Index>& own) {
                   const auto keep = [&](const NearRow& query, std::vector<NearRow> nearest) {
                     all[own[query.row]] = std::move(nearest);
                   };
                   search<S>(partition, some_rows(queries, own), options, keep, control);
                 });
  for (Index query = 0; query < queries.rows(); ++query)
    found(NearRow{query}, std::move(all[query]));
}

ColumnGroups columns_to_explain(const Metadata& metadata, const Input& input) {
  if (metadata.encoder) return *metadata.encoder;
  const bool has_own_names =
      metadata.columns.empty() && input.source().cells.has_header && !input.source().has_array();
  return has_own_names ? input.frame().names() : metadata.columns;
}

Matrix<float> embed(const ModelState& state, const Input& input, bool are_queries,
                    const Control& control) {
  return std::visit(
      [&]<Real S>(const KnownRows<S>& known) -> Matrix<float> {
        const Rows<S> rows = input.rows<S>();
        return known.metric.embed(are_queries ? rows.as_queries() : rows, control)
            .template cast<float>();
      },
      state.known);
}

}  // namespace
}  // namespace detail

std::vector<Prediction> Model::predict(const Data& queries, const PredictOptions& options,
                                       const Control& control) const {
  detail::check_at_least(options.neighbours, 0, "the neighbours option");
  const detail::Input input = detail::input_for(*this, queries);
  detail::check_at_least(options.tags, 1, "the count of tags");
  const Labels partitions = detail::partitions_of(*this, input, options.partitions);
  // What a query gets that may see no rows.
  Prediction none{.is_rejected = true};
  if (options.probabilities) none.probabilities.resize(state_->all_classes().class_count(), 0);
  std::vector<Prediction> all(input.size(), none);
  std::visit(
      [&]<Real S>(const detail::KnownRows<S>& known) {
        const bool is_filtered = state_->is_partitioned() || state_->is_selection;
        if (is_filtered ? !state_->has_labels && !state_->has_tags && !state_->no_targets
                        : !detail::can_vote(known.find("")))
          detail::fail<DataError>(
              "the model has no known rows with labels, targets or tags to vote; add some");
        const detail::Rows<S> rows = input.rows<S>();
        detail::for_each_asked(
            known, partitions,
            [&](const detail::Partition<S>& partition, std::span<const Index> own) {
              detail::for_each_block(
                  detail::can_vote(&partition) ? std::ssize(own) : 0, detail::queries_per_batch, 1,
                  [&](detail::Block block) {
                    const std::span<const Index> batch = own.subspan(block.first, block.size);
                    for (std::size_t i = 0;
                         Prediction & each : detail::predict(
                             *state_, partition, detail::some_rows(rows, batch), options, control))
                      all[batch[i++]] = std::move(each);
                  });
            });
      },
      state_->known);
  return all;
}

Prediction Model::predict(const Record& record, const PredictOptions& options,
                          const Control& control) const {
  return std::move(predict(Data(record), options, control).front());
}

Prediction Model::predict(std::initializer_list<Record::value_type> record,
                          const PredictOptions& options, const Control& control) const {
  return predict(Record(record), options, control);
}

void Model::search_each(const std::optional<Data>& queries, const SearchOptions& options,
                        const std::function<void(const NearRow&, std::vector<NearRow>)>& found,
                        const Control& control) const {
  detail::check_at_least(options.k, 1, "k");
  detail::check_at_least(options.expand, 1, "the expand option");
  if (!has_index())
    detail::fail<DataError>("the model has no known rows to search among; add some");
  std::visit(
      [&]<Real S>(const detail::KnownRows<S>& known) {
        if (!queries) {
          known.partitions.for_each([&](const auto& partition) {
            detail::search<S>(*partition, {}, options, found, control);
          });
          return;
        }
        const detail::Input input = detail::input_for(*this, *queries);
        const Labels partitions = detail::partitions_of(*this, input, options.partitions);
        detail::search(known, input.rows<S>(), partitions, options, found, control);
      },
      state_->known);
}

std::vector<std::vector<NearRow>> Model::search(const Data& queries, const SearchOptions& options,
                                                const Control& control) const {
  std::vector<std::vector<NearRow>> all;
  search_each(
      queries, options,
      [&](const NearRow& /*query*/, std::vector<NearRow> nearest) {
        all.push_back(std::move(nearest));
      },
      control);
  return all;
}

Explanation Model::explain(const Data& rows, const Control& control) const {
  const detail::Input input = detail::input_for(*this, rows);
  if (const std::optional<Matcher>& matcher = metadata().matcher) {
    if (input.size() < 2) detail::fail<DataError>("rows: there must be at least two");
    const DataFrame some = detail::evenly_sampled(input.frame(), 2000);
    std::vector<std::vector<std::string>> texts;
    for (const Index row : detail::Random(control.seed).sample(some.rows(), some.rows() / 2 * 2))
      texts.push_back(detail::texts_of(some, matcher->parts().columns_of(some), row));
    return detail::explain_records(matcher->parts(), texts);
  }
  return std::visit(
      [&]<Real S>(const detail::KnownRows<S>& known) {
        const AnyMetric<S>& metric = known.metric;
        Explanation found = mensura::explain(
            metric, input.rows<S>(), detail::columns_to_explain(metadata(), input), control);
        if (const auto& encoder = metadata().encoder; encoder && detail::reads_text(*encoder))
          detail::explain_words(found, metric, *encoder, input.frame(), control);
        return found;
      },
      state_->known);
}

Explanation Model::explain(const Data& a, const Data& b, const Control& control) const {
  const std::array ends{detail::input_for(*this, a), detail::input_for(*this, b)};
  if (const std::optional<Matcher>& matcher = metadata().matcher) {
    std::vector<std::vector<std::string>> texts;
    for (const detail::Input& end : ends) {
      if (end.size() != 1)
        detail::fail<DataError>(end.name(), ": must be one row, and has ", end.size());
      const DataFrame cells = end.frame();
      texts.push_back(detail::texts_of(cells, matcher->parts().columns_of(cells), 0));
    }
    return detail::explain_records(matcher->parts(), texts);
  }
  return std::visit(
      [&]<Real S>(const detail::KnownRows<S>& known) {
        const AnyMetric<S>& metric = known.metric;
        Explanation found =
            mensura::explain(metric, ends[0].rows<S>().read_all(), ends[1].rows<S>().read_all(),
                             detail::columns_to_explain(metadata(), ends[0]), control);
        if (const auto& encoder = metadata().encoder; encoder && detail::reads_text(*encoder)) {
          DataFrame both = ends[0].frame();
          both.append(ends[1].frame());
          detail::explain_words(found, metric, *encoder, both, control);
        }
        return found;
      },
      state_->known);
}

Matrix<float> Model::embed(const Data& rows, const Control& control) const {
  return detail::embed(*state_, detail::input_for(*this, rows), false, control);
}

Matrix<float> Model::embed_queries(const Data& rows, const Control& control) const {
  return detail::embed(*state_, detail::input_for(*this, rows), true, control);
}

std::vector<Warning> Model::check(const Data& rows, const Control& control) const {
  const detail::Input input = detail::input_for(*this, rows);
  std::vector<Warning> warnings = input.warnings();
  if (metadata().matcher) return warnings;  // An empty record matches nothing.
  std::visit(
      [&]<Real S>(const detail::KnownRows<S>& known) {
        const AnyMetric<S>& metric = known.metric;
        const auto* const joined = metric.template get_if<Joined<S>>();
        const auto* const cosine = (joined != nullptr ? joined->parts()[0].metric : metric)
                                       .template get_if<Normalized<AnyMetric<S>>>();
        if (cosine == nullptr) return;
        const std::vector<Index> zeros = cosine->zero_rows(input.rows<S>(), control);
        if (zeros.empty()) return;
        warnings.push_back(
            {Warning::Kind::zero_rows, std::ssize(zeros),
             detail::concat(
                 input.name(), ": rows from row ", zeros[0],
                 " on whose embedding is zero, which have no cosine and rank as if it were 0.5: ",
                 zeros.size())});
      },
      state_->known);
  return warnings;
}

}  // namespace mensura
