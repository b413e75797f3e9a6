#pragma once

#include <mensura/data/provenance.hpp>
#include <mensura/match/explain.hpp>
#include <mensura/model/state.hpp>
#include <mensura/search/expansion.hpp>
#include <mensura/search/reranking.hpp>
#include <mensura/table/explain.hpp>

// The members of `Model` that answer queries.

namespace mensura {
namespace detail {

/// Queries are embedded so many at a time, so that memory does not grow with their count.
inline constexpr Index queries_per_batch = 3072;

/// Sparse rows stay sparse.
template <Real S>
Rows<S> batch_of(const Rows<S>& rows, Block block) {
  if (block.size == rows.rows()) return rows;
  std::vector<Index> indices(block.size);
  std::iota(indices.begin(), indices.end(), block.first);
  return rows_at(rows, indices);
}

template <Real S>
std::vector<NearRow> near_rows(const ModelState& state, const Neighbours<S>& found, Index query) {
  std::vector<NearRow> nearest;
  for (Index n = 0; n < found.ids.cols(); ++n)
    nearest.push_back(state.near_row(found.ids(query, n), found.distances(query, n)));
  return nearest;
}

template <Real S>
void classify(const ModelState& state, const KnnClassifier<AnyMetric<S>>& classifier,
              const Rows<S>& queries, const PredictOptions& options, const Control& control,
              std::span<Prediction> out) {
  if (options.probabilities) {
    const ClassProbabilities found = classifier.probabilities(queries, control);
    for (Index i = 0; i < queries.rows(); ++i) {
      const std::span<const double> all = row_span(found.values, i);
      out[i] = {found.predicted[i],
                found.confidence(i),
                found.predicted[i].empty(),
                {all.begin(), all.end()}};
    }
    if (options.neighbours == 0) return;
  }
  const std::vector<Answer<S>> answers = classifier.answers(queries, control);
  for (Index i = 0; i < queries.rows(); ++i) {
    const auto& [label, is_rejected, probability, nearest, voters] = answers[i];
    std::tie(out[i].label, out[i].probability, out[i].is_rejected) =
        std::tie(label, probability, is_rejected);
    for (const auto& voter :
         std::span(voters).first(std::min(options.neighbours, std::ssize(voters))))
      out[i].neighbours.push_back(state.near_row(voter.id, voter.distance));
  }
}

template <Real S>
void predict(const ModelState& state, const KnownRows<S>& known, const Rows<S>& queries,
             const PredictOptions& options, const Control& control, std::span<Prediction> out) {
  if (known.of_classes) {
    classify(state, *known.of_classes, queries, options, control, out);
  } else if (const Index k = std::min(options.neighbours, known.vote.value_or(Vote{}).voters());
             k > 0) {
    const Neighbours<S> found = known.index.search(queries, k, control);
    for (Index i = 0; i < queries.rows(); ++i) out[i].neighbours = near_rows(state, found, i);
  }
  if (known.of_targets) {
    const Estimates found = known.of_targets->estimates(queries, control);
    for (Index i = 0; i < queries.rows(); ++i) {
      out[i].values.assign(found.values.row(i).begin(), found.values.row(i).end());
      out[i].spreads.assign(found.spreads.row(i).begin(), found.spreads.row(i).end());
    }
  }
  if (known.of_tags) {
    const Tags found = known.of_tags->annotate(queries, options.tags, control);
    for (Index i = 0; i < queries.rows(); ++i) {
      for (const auto [tag, share] : found[i]) out[i].tags.emplace_back(found.name(tag), share);
    }
  }
}

/// `Model::search_each`. Without `queries`, each known row is one.
template <Real S, std::invocable<NearRow, std::vector<NearRow>> Found>
void search(const ModelState& state, NeighbourIndex<AnyMetric<S>> index,
            const std::optional<Rows<S>>& queries, const SearchOptions& options, const Found& found,
            const Control& control) {
  const AnyMetric<S> metric = index.metric();
  const std::vector<Index> numbers = index.ids();
  const auto deliver = [&](const Neighbours<S>& nearest, Index first) {
    for (Index i = 0; i < nearest.ids.rows(); ++i)
      found(queries ? NearRow{first + i} : state.near_row(numbers[first + i], 0),
            near_rows(state, nearest, i));
  };
  const auto embedded = [&](const Rows<S>& rows) {
    return Rows<S>::owning(query_points(metric, rows, Workers(control)));
  };
  if (index.size() > 0 && (options.expand || options.rerank)) {  // These start from the embeddings.
    const auto gallery =
        Rows<S>::owning(IndexParts::store(index).points_at(first_indices(index.size())));
    AnyMetric<S> after = Euclidean<S>(metric.output_dimension());
    if (options.expand) after = Expanded(after, gallery, {.count = *options.expand}, control);
    if (options.rerank) {  // It needs all queries at once.
      Neighbours<S> all =
          queries ? Reranking{}.search(after, embedded(*queries), gallery, options.k, control)
                  : Reranking{}.search_self(after, gallery, options.k, control);
      for (Index& id : values_of(all.ids)) id = numbers[id];
      deliver(all, 0);
      return;
    }
    index = NeighbourIndex(after, numbers, gallery, control);
  }
  constexpr Index most_results = 500'000;  // In memory at once.
  const Index size =
      std::clamp<Index>(most_results / std::min(options.k, index.size() + 1), 1, queries_per_batch);
  const Index count = queries ? queries->rows() : index.size();
  for_each_block(queries && count > size ? count : 0, queries_per_batch, 1, [&](Block block) {
    query_points(metric, batch_of(*queries, block),
                 Workers(control));  // Refuses a bad one in time.
  });
  for_each_block(count, size, 1, [&](Block block) {
    if (!queries)
      return deliver(index.search_self(std::span(numbers).subspan(block.first, block.size),
                                       options.k, control),
                     block.first);
    Rows<S> batch = batch_of(*queries, block);
    if (options.expand && index.size() > 0) batch = embedded(batch);
    deliver(index.search(batch, options.k, control), block.first);
  });
}

inline ColumnGroups columns_to_explain(const Metadata& metadata, const Input& input) {
  if (metadata.encoder) return *metadata.encoder;
  return metadata.columns.empty() ? input.metadata({}).columns : metadata.columns;
}

inline Matrix<float> embed(const ModelState& state, const Input& input, bool are_queries,
                           const Control& control) {
  return std::visit(
      [&]<Real S>(const KnownRows<S>& known) -> Matrix<float> {
        const Rows<S> rows = input.rows<S>();
        return known.index.metric()
            .embed(are_queries ? rows.as_queries() : rows, control)
            .template cast<float>();
      },
      state.known);
}

}  // namespace detail

MENSURA_FUNC Data::Data(const DataFile& file) : file_(std::make_shared<const DataFile>(file)) {}

MENSURA_FUNC Data::Data(std::initializer_list<Record::value_type> record) { keep(Record(record)); }

MENSURA_FUNC void Data::keep(const Record& record) {
  DataFrame frame = DataFrame::from_records({&record, 1});
  frame.set_source("record");
  frame_ = std::make_shared<const DataFrame>(std::move(frame));
  is_record_ = true;
}

MENSURA_FUNC std::vector<Prediction> Model::predict(const Data& queries,
                                                    const PredictOptions& options,
                                                    const Control& control) const {
  detail::check_at_least(options.neighbours, 0, "the neighbours option");
  const detail::Input input = detail::input_for(*this, queries);
  std::vector<Prediction> all(input.size());
  std::visit(
      [&]<Real S>(const detail::KnownRows<S>& known) {
        if (!known.of_classes && !known.of_targets && !known.of_tags)
          detail::fail<DataError>(
              "the model has no known rows with labels, targets or tags to vote; add some");
        const detail::Rows<S> rows = input.rows<S>();
        detail::for_each_block(rows.rows(), detail::queries_per_batch, 1, [&](detail::Block block) {
          detail::predict(*state_, known, detail::batch_of(rows, block), options, control,
                          std::span(all).subspan(block.first, block.size));
        });
      },
      state_->known);
  return all;
}

MENSURA_FUNC Prediction Model::predict(const Record& record, const PredictOptions& options,
                                       const Control& control) const {
  return std::move(predict(Data(record), options, control).front());
}

MENSURA_FUNC Prediction Model::predict(std::initializer_list<Record::value_type> record,
                                       const PredictOptions& options,
                                       const Control& control) const {
  return predict(Record(record), options, control);
}

MENSURA_FUNC void Model::search_each(
    const std::optional<Data>& queries, const SearchOptions& options,
    const std::function<void(const NearRow&, std::vector<NearRow>)>& found,
    const Control& control) const {
  detail::check_at_least(options.k, 1, "k");
  detail::check_at_least(options.expand, 1, "the expand option");
  if (!has_index())
    detail::fail<DataError>("the model has no known rows to search among; add some");
  std::visit(
      [&]<Real S>(const detail::KnownRows<S>& known) {
        std::optional<detail::Rows<S>> rows;
        if (queries) rows = detail::input_for(*this, *queries).rows<S>();
        detail::search(*state_, known.index, rows, options, found, control);
      },
      state_->known);
}

MENSURA_FUNC std::vector<std::vector<NearRow>> Model::search(const Data& queries,
                                                             const SearchOptions& options,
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

MENSURA_FUNC Explanation Model::explain(const Data& rows, const Control& control) const {
  const detail::Input input = detail::input_for(*this, rows);
  if (const std::optional<Matcher>& matcher = contents().metadata.matcher) {
    if (input.size() < 2) detail::fail<DataError>("rows: there must be at least two");
    const DataFrame some = input.sample(2000);
    std::vector<std::vector<std::string>> texts;
    for (const Index row : detail::Random(control.seed).sample(some.rows(), some.rows() / 2 * 2))
      texts.push_back(detail::texts_of(some, matcher->parts().columns_of(some), row));
    return detail::explain_records(matcher->parts(), texts);
  }
  return std::visit(
      [&]<Real S>(const detail::KnownRows<S>& known) {
        const AnyMetric<S>& metric = known.index.metric();
        Explanation found = mensura::explain(
            metric, input.rows<S>(), detail::columns_to_explain(known.metadata, input), control);
        if (const auto& encoder = known.metadata.encoder; encoder && detail::reads_text(*encoder))
          detail::explain_words(found, metric, *encoder, input.frame(), control);
        return found;
      },
      state_->known);
}

MENSURA_FUNC Explanation Model::explain(const Data& a, const Data& b,
                                        const Control& control) const {
  const std::array ends{detail::input_for(*this, a), detail::input_for(*this, b)};
  if (const std::optional<Matcher>& matcher = contents().metadata.matcher) {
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
        const AnyMetric<S>& metric = known.index.metric();
        Explanation found =
            mensura::explain(metric, ends[0].rows<S>().read_all(), ends[1].rows<S>().read_all(),
                             detail::columns_to_explain(known.metadata, ends[0]), control);
        if (const auto& encoder = known.metadata.encoder; encoder && detail::reads_text(*encoder)) {
          DataFrame both = ends[0].frame();
          both.append(ends[1].frame());
          detail::explain_words(found, metric, *encoder, both, control);
        }
        return found;
      },
      state_->known);
}

MENSURA_FUNC Matrix<float> Model::embed(const Data& rows, const Control& control) const {
  return detail::embed(*state_, detail::input_for(*this, rows), false, control);
}

MENSURA_FUNC Matrix<float> Model::embed_queries(const Data& rows, const Control& control) const {
  return detail::embed(*state_, detail::input_for(*this, rows), true, control);
}

MENSURA_FUNC std::vector<Warning> Model::check(const Data& rows, const Control& control) const {
  detail::Input input(rows);
  input.match(contents().metadata, input_dimension());
  std::vector<Warning> warnings = input.warnings();
  if (contents().metadata.matcher) return warnings;  // An empty record matches nothing.
  std::visit(
      [&]<Real S>(const detail::KnownRows<S>& known) {
        const AnyMetric<S>& metric = known.index.metric();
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
