#include <mensura/evaluate/retrieval_gain.hpp>
#include <mensura/evaluate/splits.hpp>
#include <mensura/evaluate/verification.hpp>
#include <mensura/search/expansion.hpp>

#include "commands.hpp"
#include "known_rows.hpp"

namespace cli {
namespace {

Result describe(const mensura::RetrievalScores& scores) {
  Result result{{"precision_at_1", scores.precision_at_1},
                {"r_precision", scores.r_precision},
                {"map_at_r", scores.map_at_r},
                {"map", scores.map},
                {"mean_reciprocal_rank", scores.mean_reciprocal_rank},
                {"queries", scores.queries},
                {"queries_without_match", scores.queries_without_match},
                {"excluded_by_camera", scores.excluded_by_camera}};
  for (const auto& [k, recall] : scores.recall_at) {
    result["at_k"].push_back({{"k", k},
                              {"recall", recall},
                              {"map", scores.map_at.at(k)},
                              {"matches_found", scores.matches_found_at.at(k)},
                              {"map_over_r", scores.map_over_r_at.at(k)},
                              {"ndcg", scores.ndcg_at.at(k)}});
  }
  return result;
}

Result describe(const mensura::Verification& verification, double false_accept_rate) {
  Result result{{"auc", verification.auc()}, {"equal_error_rate", verification.equal_error_rate()}};
  const auto add = [&](const char* aim, const mensura::OperatingPoint& point) {
    result["thresholds"].push_back({{"aim", aim},
                                    {"threshold", point.threshold},
                                    {"accuracy", point.accuracy},
                                    {"true_accept_rate", point.true_accept_rate},
                                    {"false_accept_rate", point.false_accept_rate}});
  };
  add("accuracy", verification.best_accuracy());
  add("F1", verification.best_f_beta());
  add("false accepts", verification.at_false_accept_rate(false_accept_rate));
  return result;
}

/// Each measure beside the plain cosine's, with the 95% interval of their difference.
Result describe_gains(const mensura::RetrievalScores& learned,
                      const mensura::RetrievalScores& cosine) {
  using mensura::QueryScores;
  Result lines = Result::array();
  for (const auto& [name, measure] : {std::pair("precision_at_1", &QueryScores::precision_at_1),
                                      {"map_at_r", &QueryScores::map_at_r},
                                      {"mean_reciprocal_rank", &QueryScores::reciprocal_rank}}) {
    const mensura::RetrievalGain gain = mensura::retrieval_gain(learned, cosine, measure);
    lines.push_back({{"measure", name},
                     {"cosine", gain.baseline},
                     {"gain", gain.learned - gain.baseline},
                     {"low", gain.low},
                     {"high", gain.high}});
  }
  return lines;
}

/// With --expand, expanded among the rows of `gallery`.
template <Real S, mensura::RowDataOf<S> X>
mensura::AnyMetric<S> metric_for(const mensura::AnyMetric<S>& metric, const X& gallery,
                                 const Arguments& args) {
  if (!args.expand) return metric;
  if (*args.expand < 1) throw mensura::OptionError("--expand must be at least 1");
  return mensura::Expanded(metric, gallery, {.count = *args.expand}, control_from(args));
}

template <Real S>
Result evaluate_rankings(const mensura::ModelFile<S>& model, DataFile& gallery,
                         const mensura::FileRows<S>& rows, const Arguments& args, Inputs& inputs) {
  const mensura::Control control = control_from(args);
  DataFile* const asking = args.queries.empty() ? nullptr : &inputs.data_for(model, args.queries);
  const mensura::FileRows<S> queries =
      asking != nullptr ? rows_to_compare(model, *asking, inputs, control) : rows;
  // A table may have its labels in any column that the model does not take.
  const bool may_have_labels = gallery.is_table() || !(args.labels + args.query_labels).empty();
  const bool by_matches =
      asking != nullptr && (!args.matches.empty() || (!may_have_labels && !asking->has_labels()));
  if (!by_matches && !args.groups.empty())
    throw mensura::OptionError("--groups goes with matches, not with labels");

  const mensura::Matches matches =
      by_matches ? inputs.matches(*asking, gallery) : mensura::Matches();
  const Labels labels = by_matches ? Labels() : inputs.labels(gallery, args.labels);
  const Labels query_labels =
      by_matches || asking == nullptr ? Labels() : inputs.labels(*asking, args.query_labels);
  mensura::RetrievalOptions options{.junk = args.junk, .unlabelled = {""}};
  if (!args.ks.empty()) options.ks = args.ks;
  if (!args.cameras.empty()) options.gallery_cameras = inputs.cameras(gallery, args.cameras);
  if (asking != nullptr && !args.query_cameras.empty())
    options.query_cameras = inputs.cameras(*asking, args.query_cameras);
  const auto score = [&](const mensura::AnyMetric<S>& metric) {
    if (by_matches)
      return mensura::evaluate_retrieval(metric, queries, rows, matches, options, control);
    return asking == nullptr ? mensura::evaluate_retrieval(metric, rows, labels, options, control)
                             : mensura::evaluate_retrieval(metric, queries, query_labels, rows,
                                                           labels, options, control);
  };

  const mensura::RetrievalScores cosine =
      args.baseline ? score(mensura::plain_cosine<S>(rows.cols())) : mensura::RetrievalScores();
  if (args.rerank) options.rerank.emplace();
  const mensura::SelectedRows ranked(
      rows, by_matches ? all_rows(rows.rows()) : labels.rows_except(args.junk));
  const mensura::RetrievalScores scores = score(metric_for(model.metric, ranked, args));
  Result result = describe(scores);
  if (by_matches && args.matches.empty())
    result["report"] = {"with no labels and no --matches, query i matches document i"};
  if (args.baseline) result["baseline"] = describe_gains(scores, cosine);
  return result;
}

/// The lines of a search, which runs a batch of queries at a time as they are written.
template <Real S>
struct SearchLines {
  /// For a batch, and the place of its first among `queries`.
  std::function<mensura::Neighbours<S>(std::span<const Index>, Index)> search;
  std::vector<Index> queries;
  RowNames query_ids;
  RowNames ids;
  Index found_for_each;

  [[nodiscard]] std::vector<std::string> columns() const {
    std::vector<std::string> names{"query", "rank", "row", "distance"};
    if (query_ids) names.emplace_back("query_id");
    if (ids) names.emplace_back("id");
    return names;
  }

  void operator()(const Listing::Write& write) const {
    Listing::Line line;
    const Index batch_size = std::clamp<Index>(500'000 / found_for_each, 1, 3072);
    in_batches(queries, batch_size, [&](std::span<const Index> batch) {
      const auto [found, distances] = search(batch, batch.data() - queries.data());
      for (Index i = 0; i < found.rows(); ++i) {
        for (Index n = 0; n < found.cols(); ++n) {
          line = {batch[i], n + 1, found(i, n), distances(i, n)};
          if (query_ids) line.emplace_back(query_ids[batch[i]]);
          if (ids) line.emplace_back(ids[found(i, n)]);
          write(line);
        }
      }
    });
  }
};

/// What `SearchLines` calls. Without `queries`, each row of `index` is one.
template <Real S>
auto search_for(mensura::NeighbourIndex<mensura::AnyMetric<S>> index,
                const std::optional<mensura::FileRows<S>>& queries, Index k, const Arguments& args)
    -> decltype(SearchLines<S>::search) {
  const mensura::Control control = control_from(args);
  const mensura::AnyMetric<S> model = index.metric();
  if (args.expand || args.rerank) {  // These start from the embeddings.
    const std::vector<Index> rows = index.ids();
    const Matrix<S> gallery = index.embeddings(rows);
    const auto metric = metric_for<S>(mensura::Euclidean<S>(gallery.cols()), gallery, args);
    if (args.rerank) {  // It needs all queries at once.
      mensura::Neighbours<S> all =
          queries ? mensura::Reranking{}.search(metric, model.embed_queries(*queries, control),
                                                gallery, k, control)
                  : mensura::Reranking{}.search_self(metric, gallery, k, control);
      for (Index n = 0; n < all.ids.size(); ++n) all.ids(n) = rows[all.ids(n)];
      return [all](std::span<const Index> batch, Index first) -> mensura::Neighbours<S> {
        return {all.ids.middleRows(first, std::ssize(batch)),
                all.distances.middleRows(first, std::ssize(batch))};
      };
    }
    index = mensura::NeighbourIndex(metric, rows, gallery, control);
  }
  return [=, is_expanded = args.expand.has_value()](std::span<const Index> batch, Index /*first*/) {
    if (!queries) return index.search_self(batch, k, control);
    const auto some = batch_of(*queries, batch);
    return is_expanded ? index.search(model.embed_queries(some, control), k, control)
                       : index.search(some, k, control);
  };
}

}  // namespace

Outcome evaluate(const Arguments& args, Inputs& inputs) {
  return with_model(args, inputs, [&]<Real S>(const mensura::ModelFile<S>& model) -> Outcome {
    const mensura::Control control = control_from(args);
    DataFile& gallery = inputs.data_for(model, args.data);
    const mensura::FileRows<S> rows = rows_to_compare(model, gallery, inputs, control);
    if (args.pairs.empty()) return {evaluate_rankings(model, gallery, rows, args, inputs)};
    const mensura::Pairs pairs = inputs.pairs(gallery);
    Result result = describe(mensura::evaluate_verification(model.metric, rows, pairs, control),
                             args.false_accept_rate);
    if (args.baseline) {
      const mensura::AnyMetric<S> cosine = mensura::plain_cosine<S>(rows.cols());
      result["cosine_auc"] = mensura::evaluate_verification(cosine, rows, pairs, control).auc();
    }
    return {result};
  });
}

Outcome search(const Arguments& args, Inputs& inputs) {
  const Index k = args.k.value_or(10);
  if (k < 1) throw mensura::OptionError("k is " + std::to_string(k) + "; it must be at least 1");
  return with_known_rows(args, inputs, Supervision::none, [&]<Real S>(KnownRows<S>& known) {
    const mensura::Control control = control_from(args);
    const auto& index = known.file.index;
    SearchLines<S> lines{{}, index.ids(), known.names, known.names, std::min(k, index.size() + 1)};
    std::optional<mensura::FileRows<S>> queries;
    if (known.queries != nullptr) {
      queries = rows_to_compare(known.model(), *known.queries, inputs, control);
      lines.queries = all_rows(queries->rows());
      lines.query_ids = {lines.queries, known.queries->ids()};
      // Nothing may be printed before a bad query is refused, so each first searches one row.
      in_batches(lines.queries, 3072, [&](std::span<const Index> batch) {
        const mensura::NeighbourIndex one(index.metric(), batch_of(*queries, batch.first(1)));
        static_cast<void>(one.search(batch_of(*queries, batch), 1, control));
      });
    }
    lines.search = search_for(index, queries, k, args);
    return Outcome{Result{{"queries", lines.queries.size()}},
                   Listing{"neighbours", lines.columns(), lines}};
  });
}

}  // namespace cli
