// The commands that find the rows that are the same thing.

#include <iomanip>

#include "command_options.hpp"

namespace cli {
namespace {

Result describe(const mensura::MatchScores& scores, const std::string& prefix = "") {
  return {{prefix + "precision", scores.precision},
          {prefix + "recall", scores.recall},
          {prefix + "f1", scores.f1()}};
}

/// In JSON a list, and else one line.
Result describe(const std::vector<mensura::Reason>& reasons, const Arguments& args) {
  Result list = Result::array();
  std::ostringstream text;
  text << std::showpos << std::fixed << std::setprecision(1);
  for (const auto& [about, log_odds, shared, unshared] : reasons) {
    text << (list.empty() ? "" : "; ") << about << ' ' << log_odds;
    for (const auto& [name, words] : {std::pair(" (both: ", shared), {" (one: ", unshared}}) {
      for (std::size_t i = 0; i < words.size(); ++i) text << (i == 0 ? name : ", ") << words[i];
      if (!words.empty()) text << ')';
    }
    list.push_back(
        {{"about", about}, {"log_odds", log_odds}, {"shared", shared}, {"unshared", unshared}});
  }
  const bool is_json = args.output.empty() ? args.json : output_extension(args) == ".json";
  return is_json ? list : Result(text.str());
}

Outcome as_outcome(const mensura::Sheet& sheet) {
  const auto is_open = [](const std::vector<std::string>& line) { return line[2].empty(); };
  const auto list = [sheet](const Write& write) {
    for (const std::vector<std::string>& cells : sheet.lines) {
      Line line;
      for (const std::string& cell : cells) line.emplace_back(sheet.columns[line.size()], cell);
      write(line);
    }
  };
  return {{{"questions", std::ranges::count_if(sheet.lines, is_open)},
           {"report",
            {"write 1 or 0 under " + sheet.columns[2] + ", and give the file to fit as " +
             (sheet.columns[2] == "grade" ? "--matches" : "--pairs")}}},
          "pairs",
          list,
          sheet.columns};
}

Outcome link(const Arguments& args, Inputs& inputs) {
  if (!args.within.empty() && !args.data.empty())
    throw mensura::OptionError("--within needs an index for link");
  const Model model = inputs.within(inputs.model());
  mensura::LinkOptions options = args.link;
  options.partition = args.partition;
  DataFile* const documents = args.data.empty() ? nullptr : &inputs.data_for(model, args.data);
  DataFile& queries = inputs.data_for(model, args.queries);
  options.partitions = inputs.partitions(queries, args.query_partitions);
  if (documents != nullptr) options.documents = *documents;
  if (!args.matches.empty()) {
    if (documents == nullptr)
      throw mensura::OptionError("--matches needs MODEL and DATA, not an index");
    options.answered = inputs.matches(queries, *documents);
  }
  if (args.ask) return as_outcome(model.ask_about_links(queries, *args.ask, options, args.control));
  auto links = model.link(queries, options, args.control);
  Labels linked;
  for (const mensura::RecordLink& each : links) linked.push_back(each.query);
  const Result result{{"queries", queries.size()}, {"linked_queries", linked.class_count()}};
  // Row numbers are not called ids, since a column of those may count from 1.
  const std::string query = queries.has_ids() ? "query_id" : "query";
  const bool has_ids = documents != nullptr ? documents->has_ids()
                                            : model.info().id_type != mensura::IdType::numbers;
  const std::string document = has_ids ? "id" : "row";
  auto list = [=, &args, links = std::move(links)](const Write& write) {
    for (const mensura::RecordLink& each : links) {
      Line line{{query, query == "query" ? Result(each.query) : Result(each.query_id)},
                {document, has_ids ? Result(each.id) : Result(each.row)},
                {"probability", each.probability}};
      if (args.link.reasons) line.emplace_back("reasons", describe(each.reasons, args));
      write(line);
    }
  };
  return {result, "links", std::move(list), {query, document, "probability"}};
}

Outcome near_pairs(const DataFile& file, double limit, const Arguments& args, Inputs& inputs) {
  return with_metric(inputs.model(), [&]<Real S>(const AnyMetric<S>& metric) -> Outcome {
    auto pairs = pairs_within(metric, file.rows<S>(), limit, args.control);
    const std::vector<std::vector<Index>> groups = connected_groups(pairs);
    std::vector<Index> group_of(file.size(), -1);
    for (Index group = 0; group < std::ssize(groups); ++group) {
      for (const Index row : groups[group]) group_of[row] = group;
    }
    const Result result{{"rows", file.size()},
                        {"groups", groups.size()},
                        {"rows_in_groups", file.size() - std::ranges::count(group_of, -1)}};
    const auto list = [pairs = std::move(pairs), group_of, ids = file.ids()](const Write& write) {
      for (const auto& [first, second, distance] : pairs) {
        Line line{{"first", first},
                  {"second", second},
                  {"distance", distance},
                  {"group", group_of[first]}};
        if (ids.size() > 0)
          line.insert(line.end(), {{"first_id", ids[first]}, {"second_id", ids[second]}});
        write(line);
      }
    };
    return {result, "pairs", list, {"first", "second", "distance", "group"}};
  });
}

Outcome duplicates(const Arguments& args, Inputs& inputs) {
  const Model& model = inputs.model();
  DataFile& file = inputs.data_for(model, args.data);
  if (args.distance) return near_pairs(file, *args.distance, args, inputs);
  mensura::LinkOptions options = args.link;
  options.answered = inputs.supervision(file);
  options.partition = args.partition;
  if (args.ask)
    return as_outcome(model.ask_about_duplicates(file, *args.ask, options, args.control));
  auto found = model.duplicates(file, options, args.control);
  Index groups = 0;
  for (Index row = 0; row < std::ssize(found); ++row) groups += found[row].group == row ? 1 : 0;
  // Not "groups", which is the table.
  Result result{{"rows", file.size()}, {"entities", groups}};
  if (file.has_labels()) result.update(judge_groups(found, file.labels()));
  auto list = [&args, found = std::move(found), ids = file.ids()](const Write& write) {
    for (Index row = 0; row < std::ssize(found); ++row) {
      const auto& [group, probability, likeliest, reasons, group_id] = found[row];
      Line line{{"row", row},
                {"group", ids.size() > 0 ? Result(group_id) : Result(group)},
                {"probability", probability}};
      if (ids.size() > 0) line.emplace_back("id", ids[row]);
      if (args.link.reasons)
        line.insert(line.end(), {{"likeliest_row", likeliest ? Result(*likeliest) : Result("")},
                                 {"reasons", describe(reasons, args)}});
      write(line);
    }
  };
  return {result, "groups", std::move(list), {"row", "group", "probability"}};
}

/// `answered` is the flag for the pairs that have their answers.
std::array<CLI::Option*, 3> add_judging(CommandOptions& command, Arguments& args,
                                        CLI::Option* answered) {
  CLI::Option* const threshold =
      command.value("--threshold", args.link.threshold, "The least probability; by default 0.5");
  CLI::Option* const reasons = command.flag(
      "--reasons", args.link.reasons, "Give each column's part in the log odds, and its words");
  CLI::Option* const ask =
      command
          .value("--ask", args.ask, "List so many pairs that are worth a label, as a sheet for fit")
          ->excludes(threshold, reasons);
  answered->needs(ask);
  return {threshold, reasons, ask};
}

}  // namespace

Result judge_links(DataFile& documents, DataFile& queries, const Arguments& args, Inputs& inputs) {
  std::vector<mensura::Match> found;
  for (const mensura::RecordLink& each :
       inputs.model().link(queries, {.documents = documents}, args.control))
    found.push_back({each.query, each.row});
  return describe(pairwise_scores(mensura::Matches(found), inputs.matches(queries, documents)),
                  "pairwise_");
}

Result judge_groups(const std::vector<mensura::Membership>& found, const Labels& entities) {
  const std::vector<Index> judged = entities.rows_except({""});
  if (judged.empty()) return Result::object();
  Labels groups;
  for (const Index row : judged) groups.push_back(found[row].group);
  Result result = describe(pairwise_scores(groups, entities.select(judged)), "pairwise_");
  result.update(describe(b_cubed_scores(groups, entities.select(judged)), "b_cubed_"));
  return result;
}

void add_matching_commands(CLI::App& app, Arguments& args) {
  CommandOptions link(app, args, "link", cli::link,
                      "Find the records of two tables that are the same thing");
  link.known_rows("The documents", "The records to find among them");
  add_judging(
      link, args,
      link.file("--matches", args.matches, "An earlier sheet, whose answers the new one keeps"));
  link.flag("--one-to-one", args.link.one_to_one,
            "Give each query and each document at most one link");
  link.output("the links");

  CommandOptions duplicates(app, args, "duplicates", cli::duplicates,
                            "Group the records of one table that are the same thing");
  duplicates.model();
  duplicates.data("The rows");
  CLI::Option* const distance = duplicates.value(
      "--distance", args.distance, "List all pairs within this distance instead, under any model");
  for (CLI::Option* const option :
       add_judging(duplicates, args,
                   duplicates.file("--pairs", args.pairs,
                                   "An earlier sheet, whose answers the new one keeps")))
    option->excludes(distance);
  duplicates.partition()->excludes(distance);
  duplicates.output("the groups, or the pairs");
}

}  // namespace cli
