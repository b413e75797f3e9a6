#pragma once

#include <nlohmann/json.hpp>

#include "arguments.hpp"

namespace cli {

/// What a command has to say. An array of objects is a table.
using Result = nlohmann::ordered_json;

Result compare(const Arguments& args);
Result fit(const Arguments& args);
Result embed(const Arguments& args);
Result classify(const Arguments& args);
Result plot(const Arguments& args);
Result annotate(const Arguments& args);
Result info(const Arguments& args);
Result refine(const Arguments& args);
Result evaluate(const Arguments& args);
Result search(const Arguments& args);

/// Writes `table` to the output file if there is one, and else adds it to `summary` as `name`.
Result deliver(Result summary, const char* name, Result table, const Arguments& args);

}  // namespace cli
