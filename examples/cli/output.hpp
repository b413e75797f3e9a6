#pragma once

#include <nlohmann/json.hpp>

#include "arguments.hpp"

namespace cli {

/// Members for a command's summary. An array of objects is a table.
using Result = nlohmann::ordered_json;

/// The cells of a table's line, each with its column's name.
using Line = std::vector<std::pair<std::string, Result>>;
using Write = std::function<void(const Line&)>;

/// What a command has to say: a summary, and perhaps a table whose lines are made as they are
/// written.
struct Outcome {
  Result summary;
  std::string table{};
  std::function<void(const Write&)> make_lines{};
  std::vector<std::string> columns{};  ///< The header, if there turn out to be no lines.
};

inline Result or_null(const Number& value, double factor = 1) {
  return value ? Result(factor * *value) : Result();
}

/// `text` on one line, with nothing that a terminal would obey, and the library's options by their
/// flags.
std::string as_message(std::string text);

/// That of the output file, in lower case.
std::string output_extension(const Arguments& args);

/// Where the output file goes: /dev/stdout, if it is the standard output under any name.
std::string output_path(const Arguments& args);

/// Throws mensura::Error if the output file cannot be written, is an input, or is named for a
/// format that the command does not write.
void check_output(const Arguments& args);

/// Writes the listing to the output file if there is one, and prints the rest.
void deliver(const Outcome& outcome, const Arguments& args);

}  // namespace cli
