#include "output.hpp"

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <map>
#include <sstream>

#include <mensura/io/csv.hpp>

#include "inputs.hpp"
#include "platform.hpp"

namespace cli {
namespace {

constexpr const char* standard_output = "/dev/stdout";

std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  return text;
}

std::string as_words(std::string key) {
  std::ranges::replace(key, '_', ' ');
  return printable(key);
}

std::string as_json(const Result& value, int indent = -1) {
  return value.dump(indent, ' ', false, Result::error_handler_t::replace);
}

std::string for_people(const Result& value) {  // NOLINT(misc-no-recursion): results are shallow
  if (value.is_string()) return printable(value.get<std::string>());
  if (value.is_number_float()) return as_text(value.get<double>());
  if (value.empty()) return "-";
  if (!value.is_structured()) return value.dump();
  std::string text;
  for (const auto& item : value.items()) {
    if (!text.empty()) text += ", ";
    text += (value.is_object() ? as_words(item.key()) + ' ' : "") + for_people(item.value());
  }
  return text;
}

/// Columns are as wide as the lines so far need, which are printed some thousands at a time.
void print_table(std::ostream& out, const Listing& listing) {
  std::vector<std::vector<std::string>> lines(1);
  for (const std::string& column : listing.columns)
    lines[0].push_back(column.find(' ') == std::string::npos ? as_words(column)
                                                             : printable(column));
  std::vector<std::size_t> widths(listing.columns.size());
  const auto flush = [&] {
    for (const auto& line : lines) {
      for (std::size_t j = 0; j < line.size(); ++j) widths[j] = std::max(widths[j], line[j].size());
    }
    for (const auto& line : lines) {
      for (std::size_t j = 0; j + 1 < line.size(); ++j)
        out << line[j] << std::string(widths[j] + 2 - line[j].size(), ' ');
      out << line.back() << '\n';
    }
    lines.clear();
  };
  listing.make_lines([&](const Listing::Line& line) {
    if (lines.size() == 4096) flush();
    lines.emplace_back();
    for (const Result& value : line) lines.back().push_back(for_people(value));
  });
  flush();
}

Listing as_listing(const Result& objects) {
  Listing listing;
  for (const auto& item : objects.front().items()) listing.columns.push_back(item.key());
  listing.make_lines = [&objects](const Listing::Write& write) {
    for (const Result& object : objects) write(Listing::Line(object.begin(), object.end()));
  };
  return listing;
}

void print_summary(std::ostream& out, const Result& summary) {
  for (const auto& item : summary.items()) {
    const Result& value = item.value();
    if (value.empty() || item.key() == "choices") continue;
    if (item.key() == "chosen") {  // With the words in place of their numbers.
      Result chosen = value;
      chosen.update(summary.value("choices", Result::object()));
      out << "chosen: " << for_people(chosen) << '\n';
    } else if (item.key() == "warnings") {
      for (const Result& warning : value) out << "warning: " << for_people(warning) << '\n';
    } else if (item.key() == "report") {
      for (const Result& note : value) out << for_people(note) << '\n';
    } else if (item.key() == "layout") {
      for (const Result& file : value) out << "read: " << for_people(file) << '\n';
    } else if (value.is_array() && value.front().is_object()) {
      print_table(out, as_listing(value));
    } else {
      out << as_words(item.key()) << ": " << for_people(value) << '\n';
    }
  }
}

/// An array of objects, whose lines begin with `margin`.
void write_json(std::ostream& out, const Listing& listing, const std::string& margin) {
  const char* before = "[\n";
  listing.make_lines([&](const Listing::Line& line) {
    out << std::exchange(before, ",\n") << margin << "  {";
    for (std::size_t j = 0; j < line.size(); ++j)
      out << (j > 0 ? ",\n" : "\n") << margin << "    " << as_json(listing.columns[j]) << ": "
          << as_json(line[j]);
    out << '\n' << margin << "  }";
  });
  out << (before[0] == '[' ? "[]" : '\n' + margin + ']');
}

void write_delimited(std::ostream& out, const Listing& listing, char separator) {
  const auto write = [&](const Listing::Line& line) {
    for (std::size_t j = 0; j < line.size(); ++j) {
      out << (line[j].is_string() ? mensura::csv_cell(line[j].get<std::string>()) : line[j].dump())
          << (j + 1 < line.size() ? separator : '\n');
    }
  };
  write(Listing::Line(listing.columns.begin(), listing.columns.end()));
  listing.make_lines(write);
}

}  // namespace

std::string as_message(std::string text) {
  const auto replace = [&](const std::string& phrase, const std::string& by) {
    for (std::size_t at = 0; (at = text.find(phrase, at)) != std::string::npos; ++at) {
      // What stands in quotes is the user's own text.
      if (std::ranges::count(text.substr(0, at), '"') % 2 == 0) text.replace(at, phrase.size(), by);
    }
  };
  for (const std::string name : {"label", "separator", "header", "ignore", "id", "unlabelled",
                                 "decimal", "quoting", "format", "missing"})
    replace("the " + name + " option", "--" + name);
  replace("the types option", "--categorical or --type");
  replace("the day_first option", "--day-first");
  replace("the skip_lines option", "--skip-lines");
  replace("the array option", "the path, as FILE:ARRAY");
  replace("left out as unlabelled", "left out with --unlabelled");
  return printable(text);
}

std::string as_text(double value) {
  std::ostringstream text;
  text << std::setprecision(4) << value;
  return text.str();
}

std::string output_extension(const Arguments& args) {
  std::string extension = std::filesystem::path(args.output).extension().string();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return extension;
}

std::string output_path(const Arguments& args) {
  return args.output == "-" || is_standard_output(args.output) ? standard_output : args.output;
}

void check_output(const Arguments& args) {
  if (args.output.empty()) return;
  // A model or index file may have any name, and so may text, unless that promises another format.
  const std::map<std::string, std::string> written{
      {"embed", ".npy, .csv or .tsv"},          {"plot", ".svg"},
      {"explain", ".svg, .csv, .tsv or .json"}, {"predict", ".csv, .tsv or .json"},
      {"classify", ".csv, .tsv or .json"},      {"annotate", ".csv, .tsv or .json"},
      {"search", ".csv, .tsv or .json"},        {"cluster", ".csv, .tsv or .json"},
      {"duplicates", ".csv, .tsv or .json"}};
  const std::string formats =
      " .arff .bvecs .csv .feather .fvecs .gz .h5 .ivecs .jpeg .jpg .json .jsonl .mat .npy .npz "
      ".parquet .pdf .pkl .png .pt .svg .tsv .xls .xlsx .zip ";
  const std::string extension = output_extension(args);
  const auto own = written.find(args.command);
  if (own != written.end() && formats.find(' ' + extension + ' ') != std::string::npos &&
      own->second.find(extension) == std::string::npos)
    throw mensura::OptionError(args.output + ": " + args.command + " writes " + own->second +
                               ", not " + extension);

  // Only a model that training goes on from may be replaced: by its own continuation.
  std::vector<std::filesystem::path> inputs;
  for (const std::string& name : {args.model,
                                  args.data,
                                  args.queries,
                                  args.labels,
                                  args.query_labels,
                                  args.pairs,
                                  args.triplets,
                                  args.quadruplets,
                                  args.tags,
                                  args.query_tags,
                                  args.targets,
                                  args.query_targets,
                                  args.cameras,
                                  args.query_cameras,
                                  args.head,
                                  args.matrix,
                                  args.matches,
                                  args.groups,
                                  args.ids,
                                  args.query_ids,
                                  args.spread_rows,
                                  args.held_out,
                                  args.settings.prior.value_or("")}) {
    inputs.emplace_back(split_path(name).file);
  }
  mensura::check_output(output_path(args), inputs);
}

void deliver(const Outcome& outcome, const Arguments& args) {
  const auto& [summary, listing] = outcome;
  if (listing && !args.output.empty()) {
    mensura::write_file(output_path(args), [&](std::ostream& out) {
      const std::string extension = output_extension(args);
      if (extension == ".json") {
        write_json(out, *listing, "");
        out << '\n';
      } else {
        write_delimited(out, *listing, extension == ".tsv" ? '\t' : ',');
      }
    });
  }
  std::ostream& out = output_path(args) == standard_output ? std::cerr : std::cout;
  const bool prints_listing = listing && args.output.empty();
  if (!args.json) {
    print_summary(out, summary);
    if (prints_listing) print_table(out, *listing);
  } else if (prints_listing) {
    const std::string object = as_json(summary, 2);
    out << object.substr(0, object.rfind('\n')) << ",\n  \"" << listing->name << "\": ";
    write_json(out, *listing, "  ");
    out << "\n}\n";
  } else {
    out << as_json(summary, 2) << '\n';
  }
  if (!out.flush()) throw mensura::FileError("the standard output cannot be written");
}

}  // namespace cli
