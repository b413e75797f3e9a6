#include "output.hpp"

#include <iomanip>
#include <iostream>
#include <sstream>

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
  if (value.is_number_float())
    return (std::ostringstream() << std::setprecision(4) << value.get<double>()).str();
  if (value.empty()) return "-";
  if (!value.is_structured()) return value.dump();
  std::string text;
  for (const auto& item : value.items()) {
    if (!text.empty()) text += ", ";
    text += (value.is_object() ? as_words(item.key()) + ' ' : "") + for_people(item.value());
  }
  return text;
}

/// Calls `write(cells)` for the header, and then for each line.
void for_each_line(const Outcome& outcome,
                   const std::function<void(const std::vector<Result>&)>& write) {
  std::vector<Result> cells;
  outcome.make_lines([&](const Line& line) {
    const bool is_first = cells.empty();
    cells.resize(line.size());
    if (is_first) {
      std::ranges::transform(line, cells.begin(), &Line::value_type::first);
      write(cells);
    }
    std::ranges::transform(line, cells.begin(), &Line::value_type::second);
    write(cells);
  });
  if (cells.empty()) write({outcome.columns.begin(), outcome.columns.end()});
}

/// Columns are as wide as the lines so far need, which are printed some thousands at a time.
void print_table(std::ostream& out, const Outcome& outcome) {
  std::vector<std::vector<std::string>> lines;
  std::vector<std::size_t> widths;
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
  for_each_line(outcome, [&](const std::vector<Result>& cells) {
    if (lines.size() == 4096) flush();
    lines.emplace_back();
    for (const Result& cell : cells) {
      const std::string text = for_people(cell);
      lines.back().push_back(widths.empty() && text.find(' ') == std::string::npos ? as_words(text)
                                                                                   : text);
    }
    widths.resize(cells.size());
  });
  flush();
}

void print_summary(std::ostream& out, const Result& summary) {
  for (const auto& item : summary.items()) {
    const Result& value = item.value();
    if (value.empty()) continue;
    if (item.key() == "warnings") {
      for (const Result& warning : value) out << "warning: " << for_people(warning) << '\n';
    } else if (item.key() == "report") {
      for (const Result& note : value) out << for_people(note) << '\n';
    } else if (item.key() == "layout") {
      for (const Result& file : value) out << "read: " << for_people(file) << '\n';
    } else if (value.is_array() && value.front().is_object()) {
      const auto make_lines = [&](const Write& write) {
        for (const Result& object : value) {
          const auto& members = object.get_ref<const Result::object_t&>();
          write(Line(members.begin(), members.end()));
        }
      };
      print_table(out, {.summary = {}, .make_lines = make_lines});
    } else {
      out << as_words(item.key()) << ": " << for_people(value) << '\n';
    }
  }
}

/// An array of objects, whose lines begin with `margin`.
void write_json(std::ostream& out, const Outcome& outcome, const std::string& margin) {
  const char* before = "[\n";
  outcome.make_lines([&](const Line& line) {
    out << std::exchange(before, ",\n") << margin << "  {";
    for (std::size_t j = 0; j < line.size(); ++j)
      out << (j > 0 ? ",\n" : "\n") << margin << "    " << as_json(line[j].first) << ": "
          << as_json(line[j].second);
    out << '\n' << margin << "  }";
  });
  out << (before[0] == '[' ? "[]" : '\n' + margin + ']');
}

void write_delimited(std::ostream& out, const Outcome& outcome, char separator) {
  for_each_line(outcome, [&](const std::vector<Result>& line) {
    for (std::size_t j = 0; j < line.size(); ++j) {
      out << (line[j].is_string() ? mensura::csv_cell(line[j].get<std::string>()) : line[j].dump())
          << (j + 1 < line.size() ? separator : '\n');
    }
  });
}

}  // namespace

std::string as_message(std::string text) {
  const auto replace = [&](const std::string& phrase, const std::string& by) {
    for (std::size_t at = 0; (at = text.find(phrase, at)) != std::string::npos; ++at) {
      // What stands in quotes is the user's own text.
      if (std::ranges::count(text.substr(0, at), '"') % 2 == 0) text.replace(at, phrase.size(), by);
    }
  };
  replace("the types option", "--categorical or --type");
  replace("the array option", "the path, as FILE:ARRAY");
  replace("left out as unlabelled", "left out with --unlabelled");
  for (const std::string& flag : all_flags()) {
    std::string name = flag;
    std::ranges::replace(name, '-', '_');
    replace("the " + name + " option", "--" + flag);
  }
  return printable(text);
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
  // Text may have any name, unless that promises another format.
  const std::string formats =
      " .arff .bvecs .csv .feather .fvecs .gz .h5 .ivecs .jpeg .jpg .json .jsonl .mat .npy .npz "
      ".parquet .pdf .pkl .png .pt .svg .tsv .xls .xlsx .zip ";
  const std::string extension = output_extension(args);
  if (const std::string& own = args.output_formats;
      own.starts_with('.') && formats.find(' ' + extension + ' ') != std::string::npos &&
      own.find(extension) == std::string::npos)
    throw mensura::OptionError(args.output + ": " + args.command + " writes " + own + ", not " +
                               extension);

  std::vector<std::filesystem::path> inputs;
  for (const std::string& name : args.input_files) inputs.emplace_back(split_path(name).first);
  mensura::check_output(output_path(args), inputs);
}

void deliver(const Outcome& outcome, const Arguments& args) {
  if (outcome.make_lines && !args.output.empty()) {
    mensura::write_file(output_path(args), [&](std::ostream& out) {
      const std::string extension = output_extension(args);
      if (extension == ".json") {
        write_json(out, outcome, "");
        out << '\n';
      } else {
        write_delimited(out, outcome, extension == ".tsv" ? '\t' : ',');
      }
    });
  }

  std::ostream& out = output_path(args) == standard_output ? std::cerr : std::cout;
  const bool prints_table = outcome.make_lines && args.output.empty();
  // The summary waits for the first line, so that nothing is printed before a refusal.
  bool is_begun = false;
  const auto begin = [&] {
    if (std::exchange(is_begun, true)) return;
    const std::string object = as_json(outcome.summary, 2);
    if (!args.json) {
      print_summary(out, outcome.summary);
    } else if (prints_table) {
      out << object.substr(0, object.rfind('\n')) << ",\n  \"" << outcome.table << "\": ";
    } else {
      out << object << '\n';
    }
  };
  const auto make_lines = [&](const Write& write) {
    outcome.make_lines([&](const Line& line) {
      begin();
      write(line);
    });
    begin();
  };
  if (!prints_table) {
    begin();
  } else if (args.json) {
    write_json(out, {.summary = {}, .make_lines = make_lines}, "  ");
    out << "\n}\n";
  } else {
    print_table(out, {.summary = {}, .make_lines = make_lines, .columns = outcome.columns});
  }
  if (!out.flush()) throw mensura::FileError("the standard output cannot be written");
}

}  // namespace cli
