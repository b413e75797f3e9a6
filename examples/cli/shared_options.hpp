#pragma once

#include <array>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include "arguments.hpp"

// The groups of options that several commands have.

namespace cli {

/// An option that takes values between commas, and may be repeated.
template <class T>
CLI::Option* add_list(CLI::App& command, const std::string& name, std::vector<T>& values,
                      const std::string& about) {
  return command.add_option(name, values, about)
      ->delimiter(',')
      ->allow_extra_args(false)
      ->option_text("A,B");
}

/// Adds a command with the options that all share.
inline CLI::App& add_command(CLI::App& app, Arguments& args, const std::string& name,
                             const std::string& about) {
  CLI::App& command = *app.add_subcommand(name, about);
  command.callback([&args, name] { args.command = name; });
  const std::string running = "Running";
  command.add_flag("--json", args.json, "Print the result as JSON")->group(running);
  command.add_flag("--progress", args.progress, "Show progress even without a terminal")
      ->group(running);
  command.add_option("--seed", args.seed, "Seed of all random choices")->group(running);
  command.add_option("--threads", args.threads, "Threads to use; by default all")->group(running);
  command
      .add_option("--precision", args.precision,
                  "By default the model's, or float if the data fits it")
      ->check(CLI::IsMember({"float", "double"}))
      ->group(running);
  return command;
}

inline void add_data(CLI::App& command, Arguments& args, const std::string& about,
                     const std::string& name = "DATA") {
  command.add_option(name, args.data, about + ": a table, an array, or - for the standard input")
      ->required(name == "DATA");
  const std::string tables = "Tables";
  command
      .add_option("--label", args.label, "The label column; by default label, class or the last")
      ->group(tables);
  command.add_option("--separator", args.separator, "One character; by default it is found")
      ->group(tables);
  add_list(command, "--ignore", args.ignore, "Columns to leave out")->group(tables);
  command
      .add_option("--id", args.id, "The column that names the rows, in results and in other files")
      ->group(tables);
  command.add_option("--ids", args.ids, "A file with an id for each row, as for an array")
      ->group(tables);
  command.add_option("--header", args.header, "yes or no; by default it is found")->group(tables);
  command
      .add_option("--skip-lines", args.skip_lines, "The lines above the header, or the first row")
      ->group(tables);
  command.add_option("--decimal", args.decimal, "The decimal mark; the other one groups thousands")
      ->check(CLI::IsMember({".", ","}))
      ->group(tables);
  command.add_option("--quoting", args.quoting, "doubled, backslash, one_line or none")
      ->group(tables);
  command
      .add_option("--format", args.format,
                  "csv, arff, libsvm, word_vectors, npy, npz, fvecs, ivecs or bvecs")
      ->group(tables);
}

inline CLI::Option* add_labels(CLI::App& command, Arguments& args) {
  command
      .add_option("--unlabelled", args.unlabelled,
                  "A label that stands for no class; may be repeated")
      ->allow_extra_args(false)
      ->option_text("VALUE");
  return command.add_option("--labels", args.labels, "A file with the labels of DATA");
}

/// What steers a `TableEncoder`.
inline void add_encoding(CLI::App& command, Arguments& args) {
  const std::string tables = "Tables";
  add_list(command, "--categorical", args.categorical,
           "Columns of categories, even if they hold numbers")
      ->group(tables);
  add_list(command, "--type", args.types,
           "A column's type: number, category, boolean, date, time, id or text")
      ->option_text("COLUMN=TYPE")
      ->group(tables);
  command.add_option("--missing", args.missing, "Another spelling of a gap; may be repeated")
      ->allow_extra_args(false)
      ->option_text("TEXT")
      ->group(tables);
  command
      .add_option("--day-first", args.day_first,
                  "yes if 03/04/2026 is in April; by default it is found")
      ->group(tables);
}

/// Returns the two options, which exclude each other.
inline std::array<CLI::Option*, 2> add_targets(CLI::App& command, Arguments& args) {
  CLI::Option* const file = command.add_option("--targets", args.targets, "A file of real targets");
  return {file, command.add_option("--target", args.target, "The column of real targets")
                    ->excludes(file, command.get_option("--label"))};
}

inline void add_vote(CLI::App& command, Arguments& args) {
  command
      .add_option("--vote", args.vote, "By default the one that the model remembers, else majority")
      ->check(CLI::IsMember({"majority", "soft", "centroid"}));
  command.add_flag("--balanced", args.balanced, "Divide each row's vote by the size of its class");
  command.add_option("-k", args.k, "Neighbours that vote; by default 5, or 64 for the soft vote");
}

inline void add_rejection(CLI::App& command, Arguments& args) {
  CLI::Option* const keep = command.add_option(
      "--keep", args.keep,
      "Reject far queries, by a threshold that keeps this share of rows, such as 0.95");
  command
      .add_option(
          "--validate", args.held_out,
          "Held-out rows to set that threshold on; by default the known rows, each left out")
      ->needs(keep);
  command.add_option("--threshold", args.threshold, "Reject queries whose nearest row is further")
      ->excludes(keep);
}

inline void add_junk(CLI::App& command, Arguments& args) {
  command
      .add_option("--junk", args.junk,
                  "A label whose rows are left out of every ranking; may be repeated")
      ->allow_extra_args(false)
      ->option_text("VALUE");
}

/// For a command whose queries come from `queries`.
inline void add_matches(CLI::App& command, Arguments& args, CLI::Option* queries) {
  command
      .add_option("--matches", args.matches,
                  "A file of query, document and perhaps grade, or TREC qrels; by default query i "
                  "matches document i")
      ->needs(queries)
      ->excludes("--labels");
  command
      .add_option("--groups", args.groups,
                  "A file with a group for each query; whole groups are held out")
      ->needs(queries);
  command.add_option("--query-ids", args.query_ids, "A file with an id for each query")
      ->needs(queries);
}

inline void add_reranking(CLI::App& command, Arguments& args) {
  command.add_option("--expand", args.expand,
                     "Query expansion: each row becomes a weighted sum of so many nearest");
  command.add_flag("--rerank", args.rerank, "k-reciprocal re-ranking");
}

inline void add_model(CLI::App& command, Arguments& args) {
  command.add_option("MODEL", args.model, "A model file")->required();
}

/// MODEL DATA QUERIES, or INDEX QUERIES. `take_index_file` finds out which, and what is missing.
inline void add_known_rows(CLI::App& command, Arguments& args, const std::string& data,
                           const std::string& queries) {
  command
      .add_option("MODEL", args.model, "A model file, or an index file in place of MODEL and DATA")
      ->required();
  add_data(command, args, data);
  command.get_option("DATA")->required(false);
  command.add_option("QUERIES", args.queries, queries);
}

/// Calls `add(flag, setting, description)` for each.
template <class Add>
void for_each_setting(Settings& settings, const Add& add) {
  add("--dimensions", settings.dimensions,
      "The output dimension of cdml, adapter or a linear learner");
  add("--curves", settings.curves, "cdml: how many curves");
  add("--degree", settings.degree, "cdml: their degree; rkml, nystrom: the polynomial kernel's");
  add("--loss", settings.loss, "cdml: neighbourhood or hinge");
  add("--start", settings.start, "cdml: straight or threaded");
  add("--warm-start", settings.warm_start, "cdml: a model file to go on from");
  add("--lambda", settings.lambda, "cdml: the penalty on the coefficients' squared norm");
  add("--dropout", settings.dropout, "cdml: the share of curves left out of a step");
  add("--kernel", settings.kernel,
      "rkml, nystrom: rbf, exponential, laplacian, chi_squared, hellinger, polynomial or linear; "
      "adaptive-rkml: exponential or laplacian");
  add("--bandwidth", settings.bandwidth, "Kernel methods: the kernel's bandwidth");
  add("--landmarks", settings.landmarks, "Kernel methods: how many landmarks");
  add("--landmark-choice", settings.landmark_choice, "rkml, nystrom: random or kmeans");
  add("--rank", settings.rank,
      "rkml, nystrom: eigenvectors of the kernel matrix to keep; adapter: that of its change");
  add("--ridge", settings.ridge, "rkml, adaptive-rkml: added to the kernel matrix's diagonal");
  add("--tag-form", settings.tag_form, "rkml, adaptive-rkml: raw or soft");
  add("--neighbours", settings.neighbours, "lmnn, lfda: class-mates that count as near");
  add("--impostors", settings.impostors, "lmnn: push only so many of the nearest");
  add("--shrinkage", settings.shrinkage, "lfda, rca, kissme, sdml, whitening: from 0 to 1");
  add("--gamma", settings.gamma, "itml: the cost of moving a bound");
  add("--prior", settings.prior, "itml, lsml: a Mahalanobis model file to stay near");
  add("--prior-weight", settings.prior_weight, "mmc, lsml: how strongly it is held near its start");
  add("--diagonal", settings.diagonal, "mmc: only weigh the columns");
  add("--sparsity", settings.sparsity,
      "sdml, scml: the penalty that leaves entries or directions out");
  add("--balance", settings.balance,
      "sdml: from 0 to below 1, the pairs' weight against the prior");
  add("--basis-size", settings.basis_size, "scml: how many directions to choose among");
  add("--noise", settings.noise, "The length of the noise added to rows in training");
  add("--steps", settings.steps, "Training steps");
  add("--batch-size", settings.batch_size, "Rows per step");
  add("--effort", settings.effort, "auto: from 0.1 to 100; by default 1");
  add("--early-stopping", settings.early_stopping,
      "cdml, nca, lmnn, mlkr: keep the step that does best on held-out rows");
  add("--goal", settings.goal,
      "auto, adapter, compare: known-classes (the default) or new-classes");
  add("--query-only", settings.query_only, "adapter: leave the documents as they are");
  add("--hard-negatives", settings.hard_negatives, "adapter: near rows to set against each query");
  add("--temperature", settings.temperature, "adapter: what the cosines are divided by");
  add("--scaling", settings.scaling, "standardize, uniform or none");
}

inline void add_settings(CLI::App& command, Settings& settings) {
  for_each_setting(settings, [&](const char* flag, auto& value, const char* about) {
    if constexpr (std::same_as<decltype(value), std::optional<bool>&>) {
      command.add_flag_callback(flag, [&value] { value = true; }, about)->group("Learners");
    } else {
      command.add_option(flag, value, about)->group("Learners");
    }
  });
}

}  // namespace cli
