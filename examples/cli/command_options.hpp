#pragma once

#include <CLI/CLI.hpp>

#include "inputs.hpp"

namespace cli {

/// CLI11 would read 010 as octal.
inline std::string without_leading_zeros(std::string text) {
  while (text.size() > 1 && text[0] == '0' && text[1] >= '0' && text[1] <= '9') text.erase(0, 1);
  return text;
}

/// Declares one command's options. It has the groups of them that several commands share.
class CommandOptions {
 public:
  using Name = const std::string&;
  using Option = CLI::Option*;

  CommandOptions(CLI::App& app, Arguments& args, Name name, decltype(args.run) run, Name about)
      : command_(app.add_subcommand(name, about)), args_(&args) {
    command_->callback([&args, name, run] {
      args.command = name;
      args.run = run;
    });
    heading("Running");
    flag("--json", args.json, "Print the result as JSON");
    flag("--progress", args.progress, "Show progress even without a terminal");
    value("--seed", args.control.seed, "Seed of all random choices");
    value("--threads", args.control.threads, "Threads to use; by default all");
    choice("--precision", args.precision, mensura::Precision::float64,
           "float or double; by default the model's, or float if the data fits it");
    heading("Options");
  }

  template <class T>
  Option value(Name name, T& to, Name about) {
    Option option = command_->add_option(name, to, about);
    if (option->get_type_name().ends_with("INT")) option->transform(without_leading_zeros);
    return option;
  }
  Option flag(Name name, bool& to, Name about) { return command_->add_flag(name, to, about); }

  /// It stays empty unless it is given. CLI11 would take an optional for a count, and set it to 0.
  Option flag(Name name, std::optional<bool>& to, Name about) {
    return command_->add_flag_function(name, [&to](std::int64_t votes) { to = votes > 0; }, about);
  }

  /// A file that is read, and so may not be the output.
  Option file(Name name, std::string& to, Name about) {
    return value(name, to, about)->type_name("FILE");
  }

  template <class T>
  Option repeated(Name name, std::vector<T>& to, Name about) {
    return value(name, to, about + "; may be repeated")->allow_extra_args(false);
  }

  template <class T>
  Option list(Name name, std::vector<T>& to, Name about) {
    return repeated(name, to, about)->delimiter(',')->option_text("A,B");
  }

  /// Calls `take` with each value in turn.
  Option each(Name name, Name about, const std::function<void(std::string)>& take) {
    return command_->add_option(name)->description(about)->type_name("TEXT")->each(take);
  }

  template <class Choice>
  Option choice(Name name, std::optional<Choice>& to, Choice last, Name about) {
    return each(name, about, [&to, last, name](Name text) { to = value_called(text, last, name); });
  }

  Option output(Name what, Name formats = ".csv, .tsv or .json") {
    return value("-o,--output", args_->output, "The file for " + what)->type_name(formats);
  }

  void model() { file("MODEL", args_->model, "A model file")->required(); }

  Option data(Name about, Name name = "DATA") {
    mensura::CsvOptions& csv = args_->csv;
    Option data =
        file(name, args_->data, about + ": a table, an array, or - for the standard input");
    heading("Tables");
    value("--label", csv.label, "The label column; by default label, class or the last");
    each("--separator", "One character; by default it is found", [&csv](Name text) {
      if (text.size() == 1 || text == "\\t") csv.separator = text.size() == 1 ? text[0] : '\t';
      for (const auto& [known, separator] : separator_names) {
        if (known == text) csv.separator = separator;
      }
      if (!csv.separator)
        throw CLI::ValidationError("must be one character, or tab, blanks, comma or semicolon");
    });
    list("--ignore", csv.ignore, "Columns to leave out");
    value("--id", csv.id, "The column that names the rows, in results and in other files");
    file("--ids", args_->ids, "A file with an id for each row, as for an array");
    value("--header", csv.header, "yes or no; by default it is found");
    value("--skip-lines", csv.skip_lines, "The lines above the header, or the first row");
    value("--decimal", csv.decimal, "The decimal mark; the other one groups thousands")
        ->check(CLI::IsMember({".", ","}));
    choice("--quoting", csv.quoting, mensura::Quoting::none,
           "doubled, backslash, one_line or none");
    choice(
        "--format", csv.format, mensura::FileFormat::bvecs,
        "csv, arff, libsvm, word_vectors, jsonl, npy, npz, matrix_market, fvecs, ivecs or bvecs");
    value("--encoding", csv.encoding,
          "The encoding of text that is not UTF-8, such as windows-1252");
    value("--day-first", csv.day_first, "yes if 03/04/2026 is in April; by default it is found");
    value("--zero-based", csv.zero_based,
          "yes if a LIBSVM file counts from 0; by default it is found");
    heading("Options");
    return data->required(name == "DATA");
  }

  /// MODEL DATA QUERIES, or INDEX QUERIES. `take_index_file` finds out which, and what is missing.
  void known_rows(Name about_data, Name about_queries) {
    file("MODEL", args_->model, "A model file, or an index file for MODEL and DATA")->required();
    data(about_data)->required(false);
    file("QUERIES", args_->queries, about_queries);
    file("--within", args_->within, "A file of ids; only those known rows are seen");
    file("--partitions", args_->query_partitions,
         "A file with the partition of each query, in place of their column");
    partition();
    keep_columns();
  }

  void keep_columns() {
    list("--keep-columns", args_->keep_columns,
         "Columns whose cells the known rows keep, and give with each neighbour; * for all inputs");
  }

  void neighbours() {
    Option listed =
        value("--neighbours", args_->predict.neighbours, "List so many nearest rows, up to -k");
    value("--reasons", args_->predict.reasons,
          "For each of those, so many columns that agree and that differ; it must keep all inputs")
        ->needs(listed->check(CLI::PositiveNumber));
  }

  Option partition() {
    return value(
        "--partition", args_->partition,
        "A column, such as a tenant's; a query sees only the rows with its own value there");
  }

  Option labels() {
    repeated("--unlabelled", args_->csv.unlabelled, "A label that stands for no class");
    return file("--labels", args_->labels, "A file with the labels of DATA");
  }

  void labels_with_junk() {
    labels();
    repeated("--junk", args_->junk, "A label whose rows are left out of every ranking");
  }

  /// Returns the two options, which exclude each other.
  std::array<Option, 2> targets() {
    Option column = value("--target", args_->target, "The column of real targets");
    return {file("--targets", args_->targets, "A file of real targets"),
            column->excludes("--targets", "--label")};
  }

  Option query_ids() { return file("--query-ids", args_->query_ids, "A file of query ids"); }

  void matches(Option queries) {
    Option matches = file("--matches", args_->matches,
                          "A file of query, document and perhaps grade, or TREC qrels; without it, "
                          "query i matches document i, unless they are records of text");
    for (Option option : {matches->excludes("--labels"), query_ids()}) option->needs(queries);
  }

  void hold_outs() {
    file("--groups", args_->groups,
         "A column, or a file, whose rows with one value stay on one side of every hold-out")
        ->option_text("COLUMN");
    value("--time", args_->time, "A column of dates or numbers; the latest rows are held out");
  }

  void encoder() {
    using mensura::ColumnType;
    auto& types = args_->encoder.types;
    Option categories = each("--categorical", "Columns of categories, even if they hold numbers",
                             [&types](Name column) { types[column] = ColumnType::category; });
    Option typed = each("--type", "COLUMN=TYPE: number, category, boolean, date, time, id or text",
                        [&types](Name entry) {
                          const std::size_t sign = entry.rfind('=');
                          if (sign == std::string::npos)
                            throw CLI::ValidationError("must be COLUMN=TYPE");
                          types[entry.substr(0, sign)] =
                              value_called(entry.substr(sign + 1), ColumnType::text, "--type");
                        });
    for (Option option :
         {categories->delimiter(',')->take_all(), typed->delimiter(',')->take_all(),
          repeated("--missing", args_->encoder.missing, "Another spelling of a gap")})
      option->group("Tables");
  }

  void vote() {
    choice("--vote", args_->vote.rule, mensura::Vote::Rule::centroid,
           "majority, soft or centroid; by default the model's, else majority");
    flag("--balanced", args_->vote.balanced, "Divide each row's vote by the size of its class");
    value("-k", args_->vote.k,
          "Neighbours that vote; by default 5, or 64 or 256 for the soft vote");
  }

  void rejection() {
    file("--groups", args_->groups,
         "A file with the group of each row, which --keep leaves out too");
    value("--keep", args_->keep, "Reject far queries, but keep this share of rows, such as 0.95");
    file("--validate", args_->held_out,
         "Held-out rows on which the threshold of --keep is set; by default the known rows")
        ->needs("--keep");
    value("--threshold", args_->threshold, "Reject queries whose nearest row is further")
        ->excludes("--keep");
  }

  void reranking() {
    value("--expand", args_->search.expand, "Query expansion, by so many nearest rows");
    flag("--rerank", args_->search.rerank, "k-reciprocal re-ranking");
  }

  /// The learners' options. The model of --warm-start may be the output too.
  void settings() {
    const auto setter = [&settings = args_->settings](std::string name) {
      std::ranges::replace(name, '-', '_');
      return [&settings, name](Name text) { settings[name.substr(2)] = text; };
    };
    const auto setting = [&](Name name, Name about) { return each(name, about, setter(name)); };
    const auto setting_switch = [&](Name name, Name about) {
      command_->add_flag_callback(name, [set = setter(name)] { set("true"); }, about);
    };
    heading("Learners");
    setting("--dimensions", "The output dimension of auto, cdml, adapter or a linear learner");
    setting("--curves", "cdml: how many curves");
    setting("--degree", "cdml: their degree; rkml, nystrom: the polynomial kernel's");
    setting("--loss", "cdml: neighbourhood or hinge");
    setting("--start", "cdml: straight or threaded");
    setting("--warm-start", "cdml: a model file to go on from");
    setting("--lambda", "cdml: the penalty on the coefficients' squared norm");
    setting("--dropout", "cdml, network: the share of curves or units left out of a step");
    setting("--width", "network: the units in each hidden layer");
    setting("--axes", "network: the hidden layer's principal axes in an embedding");
    setting("--epochs", "network: the most passes over the rows");
    setting(
        "--kernel",
        "rkml, nystrom: rbf, exponential, laplacian, chi_squared, hellinger, polynomial or linear; "
        "adaptive-rkml: exponential or laplacian");
    setting("--bandwidth", "Kernel methods: the kernel's bandwidth");
    setting("--landmarks", "Kernel methods: how many landmarks");
    setting("--landmark-choice", "rkml, nystrom: random or kmeans");
    setting("--rank",
            "rkml, nystrom: eigenvectors of the kernel matrix to keep; adapter: the rank of its "
            "update");
    setting("--ridge", "rkml, adaptive-rkml: added to the kernel matrix's diagonal");
    setting("--tag-form", "rkml, adaptive-rkml: raw or soft");
    setting("--neighbours",
            "lmnn: target neighbours; lfda: the neighbour that sets the local scale; "
            "column-weights: rows that vote");
    setting("--impostors", "lmnn: push away only so many of the nearest impostors");
    setting("--shrinkage", "lfda, rca, kissme, sdml, whitening: from 0 to 1");
    setting("--gamma", "itml: the slack penalty");
    setting("--prior", "itml, lsml: a Mahalanobis model file to stay near")->type_name("FILE");
    setting("--prior-weight", "mmc, lsml: the weight of the divergence from the prior");
    setting_switch("--diagonal", "mmc: only weigh the columns");
    setting("--sparsity", "sdml, scml: the penalty that leaves entries or directions out");
    setting("--balance", "sdml: from 0 to below 1, the pairs' weight against the prior");
    setting("--basis-size", "scml: how many directions to choose among");
    setting("--noise", "The length of the noise added to rows in training");
    setting("--steps", "Training steps");
    setting("--batch-size", "Rows per step");
    setting(
        "--effort",
        "auto: more validation rows and landmarks, for more time; from 0.1 to 100, by default 1");
    setting_switch("--early-stopping",
                   "cdml, nca, lmnn, mlkr: keep the step that does best on held-out rows");
    setting("--goal", "auto, adapter, compare: known-classes (the default) or new-classes");
    setting_switch("--query-only", "adapter: leave the documents as they are");
    setting("--hard-negatives", "adapter: mined hard negatives for each query");
    setting("--temperature", "adapter: the temperature of its InfoNCE loss");
    setting("--scaling", "standardize, uniform or none");
  }

 private:
  void heading(Name name) { command_->option_defaults()->group(name); }

  CLI::App* command_;
  Arguments* args_;
};

/// The measures of the links, or of the groups of duplicates, under a model of records.
Result judge_links(DataFile& documents, DataFile& queries, const Arguments& args, Inputs& inputs);
Result judge_groups(const std::vector<mensura::Membership>& found, const Labels& entities);

void add_learning_commands(CLI::App& app, Arguments& args);
void add_answering_commands(CLI::App& app, Arguments& args);
void add_row_commands(CLI::App& app, Arguments& args);
void add_matching_commands(CLI::App& app, Arguments& args);
void add_evaluate_command(CLI::App& app, Arguments& args);
void add_refine_command(CLI::App& app, Arguments& args);

}  // namespace cli
