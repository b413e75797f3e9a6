#include "arguments.hpp"

#include <filesystem>
#include <set>
#include <span>

#include <CLI/CLI.hpp>

#include <mensura/core/error.hpp>

#include "shared_options.hpp"

namespace cli {
namespace {

void add_learning_commands(CLI::App& app, Arguments& args) {
  CLI::App& compare = add_command(
      app, args, "compare", "Held-out k-NN error or retrieval, and fit time, of several methods");
  add_data(compare, args, "Labelled rows, or documents");
  add_encoding(compare, args);
  CLI::Option* const classes = add_labels(compare, args);
  for (CLI::Option* const targets : add_targets(compare, args)) targets->excludes(classes);
  add_matches(compare, args,
              compare
                  .add_option("--queries", args.queries,
                              "Judge how well these find their documents in DATA")
                  ->excludes("--labels", "--target", "--targets"));
  compare
      .add_option("--methods", args.methods,
                  "To set beside no learning; by default straight,cdml; for targets mlkr,auto; for "
                  "retrieval adapter,cdml")
      ->delimiter(',')
      ->allow_extra_args(false);
  compare.add_option("--folds", args.folds, "How many of the five folds to test on");
  add_vote(compare, args);
  add_settings(compare, args.settings);

  CLI::App& fit = add_command(app, args, "fit", "Learn a metric and save it");
  add_data(fit, args, "The rows, or the documents");
  add_encoding(fit, args);
  add_list(fit, "--method", args.methods,
           "cdml (the default), auto, adapter, straight, rkml, adaptive-rkml, nystrom, nca, lmnn, "
           "mlkr, itml, mmc, sdml, lsml, scml, lfda, rca, kissme, whitening, pca or euclidean");
  fit.add_option("-o,--output", args.output, "The model file to write")->required();
  const auto [targets, target] = add_targets(fit, args);
  const std::vector<CLI::Option*> supervision{
      add_labels(fit, args),
      fit.add_option("--tags", args.tags,
                     "A file of rows x tags, or a .txt file with a line of tags per row"),
      targets,
      target,
      fit.add_option("--pairs", args.pairs, "A file of first, second, similar and perhaps weight"),
      fit.add_option("--triplets", args.triplets,
                     "A file of anchor, positive, negative and perhaps weight"),
      fit.add_option("--quadruplets", args.quadruplets,
                     "A file of near_first, near_second, far_first, far_second and perhaps weight"),
      fit.add_option("--queries", args.queries, "Rows that should find their documents in DATA"),
  };
  add_matches(fit, args, supervision.back());
  for (std::size_t i = 0; i < supervision.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) supervision[i]->excludes(supervision[j]);
  }
  CLI::Option* const tune = fit.add_flag(
      "--tune", args.tune,
      "Choose by cross-validation among cdml's settings or several methods, and no learning");
  for (std::size_t i = 1; i < supervision.size(); ++i) tune->excludes(supervision[i]);
  add_settings(fit, args.settings);
}

void add_model_commands(CLI::App& app, Arguments& args) {
  CLI::App& embed =
      add_command(app, args, "embed", "Map rows so that the metric becomes Euclidean");
  add_model(embed, args);
  add_data(embed, args, "The rows");
  embed.add_option("--as", args.side, "What the rows are; by default documents")
      ->check(CLI::IsMember({"query", "document"}));
  embed.add_option("-o,--output", args.output, "The .npy, .csv or .tsv file to write")->required();

  CLI::App& classify =
      add_command(app, args, "classify", "Label rows by their nearest labelled rows");
  add_known_rows(classify, args, "Labelled rows", "The rows to label");
  add_labels(classify, args);
  add_junk(classify, args);
  classify.add_option("--query-labels", args.query_labels,
                      "A file with the true labels of QUERIES");
  classify.add_option("--query-ids", args.query_ids, "A file with an id for each query");
  add_vote(classify, args);
  add_rejection(classify, args);
  classify
      .add_option("--neighbours", args.shown_neighbours,
                  "List so many nearest rows with each answer, up to -k")
      ->check(CLI::PositiveNumber);
  classify.add_flag("--probabilities", args.probabilities, "Give each class's probability");
  classify.add_option("-o,--output", args.output,
                      "Write the labels to this .csv, .tsv or .json file");

  CLI::App& predict =
      add_command(app, args, "predict", "Give rows the real targets of their nearest rows");
  add_known_rows(predict, args, "Rows with targets", "The rows to predict");
  add_targets(predict, args);
  predict.add_option("--query-targets", args.query_targets,
                     "A file with the true targets of QUERIES");
  add_vote(predict, args);
  predict.add_option("-o,--output", args.output,
                     "Write the predictions to this .csv, .tsv or .json file");

  CLI::App& explain =
      add_command(app, args, "explain", "Which columns matter, overall or between two rows");
  add_model(explain, args);
  add_data(explain, args, "The rows");
  explain.add_option("ROW", args.rows, "Two rows, numbered from 0, or with --id by their ids")
      ->expected(2);
  explain.add_option(
      "-o,--output", args.output,
      "Write a bar chart to this .svg file, or the table to a .csv, .tsv or .json file");

  CLI::App& annotate = add_command(app, args, "annotate", "Tag rows by their nearest tagged rows");
  add_known_rows(annotate, args, "Tagged rows", "The rows to tag");
  annotate.add_option("--tags", args.tags, "A file with the tags of DATA");
  annotate.add_option("--query-tags", args.query_tags, "A file with the true tags of QUERIES");
  annotate.add_option("-k", args.k, "Neighbours that vote; by default 20");
  annotate.add_option("-t,--top", args.top, "Tags to give each row")->capture_default_str();
  annotate.add_option("-o,--output", args.output,
                      "Write the tags to this .csv, .tsv or .json file");

  CLI::App& plot = add_command(app, args, "plot", "Draw rows before and after the metric");
  add_model(plot, args);
  add_data(plot, args, "The rows");
  add_labels(plot, args);
  plot.add_option("-o,--output", args.output, "The .svg file to write")->required();

  add_model(add_command(app, args, "info", "Describe a model file or an index file"), args);
}

void add_retrieval_commands(CLI::App& app, Arguments& args) {
  CLI::App& refine = add_command(app, args, "refine", "Refine a trained matrix for unseen classes");
  CLI::Option* const model = refine.add_option("MODEL", args.model, "A Mahalanobis model file");
  CLI::Option* const head =
      refine.add_option("--head", args.head, "Or a linear layer's weights, outputs x inputs")
          ->excludes(model);
  refine.add_option("--matrix", args.matrix, "Or a matrix M")->excludes(model, head);
  refine.add_option("--rule", args.rule)
      ->required()
      ->check(CLI::IsMember({"identity", "diagonal", "random", "auto"}));
  refine.add_option("--strength", args.strength,
                    "From 0 to 1; by default the best on --validate, else 0.5");
  refine.add_flag("--keep-semidefinite", args.keep_semidefinite, "Limit the diagonal rule");
  refine.add_flag("--cosine", args.cosine, "Compare by cosine");
  add_data(refine, args, "Rows of held-out classes", "--validate");
  add_labels(refine, args);
  add_junk(refine, args);
  refine.add_flag("--flip", args.flip,
                  "Negative eigenvalues become their absolute values, instead of 0");
  refine
      .add_option(
          "--rows", args.spread_rows,
          "For a model without a matrix: rows like its training rows, to measure its spread on")
      ->excludes("--validate");
  refine.add_option("-o,--output", args.output, "The model file to write")->required();

  CLI::App& evaluate =
      add_command(app, args, "evaluate", "Retrieval or verification measures, from 0 to 1");
  add_model(evaluate, args);
  add_data(evaluate, args, "The gallery");
  evaluate.add_option("QUERIES", args.queries, "By default the gallery against itself");
  add_labels(evaluate, args);
  add_junk(evaluate, args);
  evaluate.add_option("--query-labels", args.query_labels, "A file with the labels of QUERIES")
      ->needs("QUERIES");
  add_matches(evaluate, args, evaluate.get_option("QUERIES"));
  add_reranking(evaluate, args);
  evaluate.add_flag("--baseline", args.baseline,
                    "Also give the plain cosine's measures, and the gain over them");
  evaluate.add_option("--cameras", args.cameras, "A file with the camera of each row of DATA");
  evaluate.add_option("--query-cameras", args.query_cameras, "The same for QUERIES")
      ->needs("QUERIES");
  evaluate.add_option("--pairs", args.pairs, "Measure verification on these pairs of DATA instead")
      ->excludes("QUERIES", "--expand", "--rerank");
  evaluate.add_option("--false-accept-rate", args.false_accept_rate, "To give a threshold for")
      ->capture_default_str();
  evaluate.add_option("-k", args.ks, "Ranks for recall, mAP and nDCG; by default 1,5,10")
      ->delimiter(',')
      ->allow_extra_args(false);

  CLI::App& search = add_command(app, args, "search", "Find nearest rows");
  add_known_rows(search, args, "The rows to search among",
                 "By default each row of DATA, without itself");
  add_labels(search, args);
  add_junk(search, args);
  search.add_option("--query-ids", args.query_ids, "A file with an id for each query");
  add_reranking(search, args);
  search.add_option("-k", args.k, "Neighbours of each query; by default 10");
  search.add_option("-o,--output", args.output,
                    "Write the neighbours to this .csv, .tsv or .json file");
}

void add_index_command(CLI::App& app, Arguments& args) {
  CLI::App& index =
      add_command(app, args, "index",
                  "Embed rows once, and save them for search, classify, predict or annotate");
  add_model(index, args);
  add_data(index, args, "The rows");
  add_labels(index, args);
  add_junk(index, args);
  CLI::Option* const tags = index.add_option("--tags", args.tags, "A file with the tags of DATA")
                                ->excludes("--labels", "--junk");
  for (CLI::Option* const targets : add_targets(index, args))
    targets->excludes("--labels", "--junk")->excludes(tags);
  add_vote(index, args);
  add_rejection(index, args);
  index.add_option("-o,--output", args.output, "The index file to write")->required();
}

void add_grouping_commands(CLI::App& app, Arguments& args) {
  CLI::App& cluster = add_command(app, args, "cluster", "Group rows by k-means under a model");
  add_model(cluster, args);
  add_data(cluster, args, "The rows; if they have labels, the clusters are judged by them");
  add_labels(cluster, args);
  cluster.add_option("-k,--clusters", args.clusters, "How many; by default one for each class");
  cluster.add_option("--restarts", args.restarts, "Runs to take the best of")
      ->capture_default_str();
  cluster.add_option("-o,--output", args.output,
                     "Write each row's cluster to this .csv, .tsv or .json file");

  CLI::App& duplicates = add_command(app, args, "duplicates",
                                     "Find all pairs of rows within a distance, and their groups");
  add_model(duplicates, args);
  add_data(duplicates, args, "The rows");
  duplicates.add_option("--distance", args.distance, "The greatest distance of a pair")->required();
  duplicates.add_option("-o,--output", args.output,
                        "Write the pairs to this .csv, .tsv or .json file");
}

bool may_be_file(const std::string& word) {
  const std::filesystem::path path = word.substr(0, word.rfind(':'));
  std::error_code unknown;
  const std::set<std::string> extensions{".csv", ".tsv", ".txt", ".npy", ".npz"};
  return exists(path, unknown) || path.has_parent_path() ||
         extensions.contains(path.extension().string());
}

/// The words of the command line, last first. Names may also follow an option between blanks, as in
/// "--ignore a b", up to the next option or file.
std::vector<std::string> words_of(std::span<char*> line) {
  std::vector<std::string> words;
  bool is_in_list = false;
  for (const std::string word : line) {
    if (is_in_list && !word.starts_with('-') && !may_be_file(word)) {
      words.back() += ',' + word;
      continue;
    }
    is_in_list = !words.empty() && (words.back() == "--ignore" || words.back() == "--categorical" ||
                                    words.back() == "--method" || words.back() == "--methods");
    words.push_back(word);
  }
  return {words.rbegin(), words.rend()};
}

}  // namespace

std::string Settings::flags() const {
  Settings copy = *this;
  std::string given;
  for_each_setting(copy, [&](const char* flag, const auto& value, const char* /*about*/) {
    if (value) given += (given.empty() ? "" : ", ") + std::string(flag);
  });
  return given;
}

std::optional<Arguments> parse_arguments(int argc, char** argv) {
  Arguments args;
  CLI::App app("Learns distances from examples, and uses them.", "mensura");
  app.set_version_flag("--version", MENSURA_VERSION);
  app.require_subcommand(0, 1);
  add_learning_commands(app, args);
  add_model_commands(app, args);
  add_retrieval_commands(app, args);
  add_index_command(app, args);
  add_grouping_commands(app, args);
  try {
    app.parse(words_of(std::span(argv, argc).subspan(1)));
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw mensura::OptionError(std::string(error.what()) + "; see --help");
  }
  if (args.command.empty()) throw mensura::OptionError("a command is required; see --help");
  return args;
}

}  // namespace cli
