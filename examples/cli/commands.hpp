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
Result info(const Arguments& args);

}  // namespace cli
