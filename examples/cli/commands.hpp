#pragma once

#include "inputs.hpp"
#include "output.hpp"

namespace cli {

// Each reads its files, does its work, and returns what it has to say.

Outcome compare(const Arguments& args, Inputs& inputs);
Outcome fit(const Arguments& args, Inputs& inputs);
Outcome embed(const Arguments& args, Inputs& inputs);
Outcome classify(const Arguments& args, Inputs& inputs);
Outcome predict(const Arguments& args, Inputs& inputs);
Outcome explain(const Arguments& args, Inputs& inputs);
Outcome plot(const Arguments& args, Inputs& inputs);
Outcome annotate(const Arguments& args, Inputs& inputs);
Outcome info(const Arguments& args, Inputs& inputs);
Outcome refine(const Arguments& args, Inputs& inputs);
Outcome evaluate(const Arguments& args, Inputs& inputs);
Outcome search(const Arguments& args, Inputs& inputs);
Outcome cluster(const Arguments& args, Inputs& inputs);
Outcome duplicates(const Arguments& args, Inputs& inputs);
Outcome index(const Arguments& args, Inputs& inputs);
Outcome index_info(const Arguments& args, Inputs& inputs);

/// Where the first file is an index, the second is QUERIES and not DATA. Throws
/// mensura::OptionError if one that the command needs is then missing.
void take_index_file(Arguments& args, Inputs& inputs);

}  // namespace cli
