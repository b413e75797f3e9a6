#include "command_options.hpp"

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

/// `asking` is null for the gallery against itself.
mensura::RetrievalOptions retrieval_options(const DataFile& gallery, const DataFile* asking,
                                            const Arguments& args, Inputs& inputs) {
  mensura::RetrievalOptions options{.junk = args.junk, .unlabelled = {""}};
  if (asking != nullptr && args.matches.empty()) options.own_rows = own_documents(*asking, gallery);
  if (!args.ks.empty()) options.ks = args.ks;
  if (!args.cameras.empty())
    options.gallery_cameras = inputs.read(mensura::read_cameras, args.cameras, gallery);
  if (asking != nullptr && !args.query_cameras.empty())
    options.query_cameras = inputs.read(mensura::read_cameras, args.query_cameras, *asking);
  return options;
}

template <Real S>
Result evaluate_rankings(AnyMetric<S> metric, DataFile& gallery, DataFile* asking,
                         const Arguments& args, Inputs& inputs) {
  const mensura::Control& control = args.control;
  const mensura::FileRows<S> rows = gallery.rows<S>();
  const mensura::FileRows<S> queries = asking != nullptr ? asking->rows<S>() : rows;
  // A table may have its labels in any column that the model does not take.
  const bool may_have_labels = gallery.is_table() || !(args.labels + args.query_labels).empty();
  const bool by_matches =
      asking != nullptr && (!args.matches.empty() || (!may_have_labels && !asking->has_labels()));
  if (!by_matches && !args.groups.empty())
    throw mensura::OptionError("--groups goes with matches, not with labels");

  mensura::Matches matches = by_matches ? inputs.matches(*asking, gallery) : mensura::Matches();
  if (by_matches && !args.groups.empty()) {
    const Labels groups = inputs.groups(*asking);
    matches = matches.with_groups(groups.size() > 0 ? groups : asking->labels(args.groups));
  }
  const Labels labels = by_matches ? Labels() : inputs.labels(gallery, args.labels);
  const Labels query_labels =
      by_matches || asking == nullptr ? Labels() : inputs.labels(*asking, args.query_labels);
  mensura::RetrievalOptions options = retrieval_options(gallery, asking, args, inputs);
  const auto score = [&](const AnyMetric<S>& tried) {
    if (by_matches) return evaluate_retrieval(tried, queries, rows, matches, options, control);
    return asking == nullptr
               ? evaluate_retrieval(tried, rows, labels, options, control)
               : evaluate_retrieval(tried, queries, query_labels, rows, labels, options, control);
  };

  const mensura::RetrievalScores cosine =
      args.baseline ? score(mensura::plain_cosine<S>(rows.cols())) : mensura::RetrievalScores();
  if (args.search.rerank) options.rerank.emplace();
  if (args.search.expand) {
    const mensura::QueryExpansion how{.count = *args.search.expand};
    const mensura::SelectedRows ranked(rows, labels.rows_except(args.junk));
    metric = by_matches ? mensura::Expanded(metric, rows, how, control)
                        : mensura::Expanded(metric, ranked, how, control);
  }
  const mensura::RetrievalScores scores = score(metric);
  Result result = describe(scores);
  if (by_matches && args.matches.empty())
    result["report"] = {"with no labels and no --matches, query i matches document i"};
  if (args.baseline) result["baseline"] = describe_gains(scores, cosine);
  return result;
}

Outcome evaluate(const Arguments& args, Inputs& inputs) {
  DataFile& gallery = inputs.data_for(inputs.model(), args.data);
  DataFile* const asking =
      args.queries.empty() ? nullptr : &inputs.data_for(inputs.model(), args.queries);
  Result matching = Result::object();
  if (inputs.model().metadata().matcher && args.pairs.empty()) {
    constexpr Index most_ranked = 20'000;  // Ranking takes all pairs, which matching avoids.
    if (asking == nullptr) {
      const Labels entities = inputs.labels(gallery, args.labels);
      matching = judge_groups(inputs.model().duplicates(gallery, {}, args.control), entities);
    } else if (!args.matches.empty()) {
      matching = judge_links(gallery, *asking, args, inputs);
    }
    if (!matching.empty() && gallery.size() > most_ranked && args.ks.empty()) return {matching};
  }
  return with_metric(inputs.model(), [&]<Real S>(const AnyMetric<S>& metric) -> Outcome {
    if (args.pairs.empty()) {
      matching.update(evaluate_rankings(metric, gallery, asking, args, inputs));
      return {matching};
    }
    const auto verify = [rows = gallery.rows<S>(),
                         pairs = inputs.read(mensura::read_pairs, args.pairs, gallery),
                         &args](const AnyMetric<S>& tried) {
      return evaluate_verification(tried, rows, pairs, args.control);
    };
    Result result = describe(verify(metric), args.false_accept_rate);
    if (args.baseline)
      result["cosine_auc"] = verify(mensura::plain_cosine<S>(metric.input_dimension())).auc();
    return {result};
  });
}

}  // namespace

void add_evaluate_command(CLI::App& app, Arguments& args) {
  CommandOptions evaluate(app, args, "evaluate", cli::evaluate,
                          "Retrieval, verification or matching measures, from 0 to 1");
  evaluate.model();
  evaluate.data("The gallery");
  evaluate.labels_with_junk();
  evaluate.matches(evaluate.file("QUERIES", args.queries, "By default the gallery against itself"));
  evaluate.file("--query-labels", args.query_labels, "A file with their labels")->needs("QUERIES");
  evaluate.file("--groups", args.groups, "A file, or a column, with a group for each query")
      ->needs("QUERIES");
  evaluate.reranking();
  evaluate.flag("--baseline", args.baseline, "Also give the plain cosine's measures, and the gain");
  evaluate.file("--cameras", args.cameras, "A file with the camera of each row of DATA");
  evaluate.file("--query-cameras", args.query_cameras, "The same for QUERIES")->needs("QUERIES");
  evaluate.file("--pairs", args.pairs, "Measure verification on these pairs of DATA instead")
      ->excludes("QUERIES", "--expand", "--rerank");
  evaluate.value("--false-accept-rate", args.false_accept_rate,
                 "Also give the threshold at this rate; by default 0.01");
  evaluate.list("-k", args.ks, "Ranks for recall, mAP and nDCG; by default 1,5,10");
}

}  // namespace cli
