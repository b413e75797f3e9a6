#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "arguments.hpp"

namespace cli {

/// Members for a command's summary. An array of objects is a table.
using Result = nlohmann::ordered_json;

/// A table that may be too long to hold. Its lines are made as they are written.
struct Listing {
  using Line = std::vector<Result>;
  using Write = std::function<void(const Line&)>;

  std::string name;
  std::vector<std::string> columns;
  std::function<void(const Write&)> make_lines;
};

/// What a command has to say.
struct Outcome {
  Result summary;
  std::optional<Listing> listing{};
};

/// `text` on one line, with nothing that a terminal would obey, and the library's options by their
/// flags.
std::string as_message(std::string text);

/// A number with a few digits.
std::string as_text(double value);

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
