#include <csignal>
#include <exception>
#include <iostream>
#include <map>
#include <new>

#include "commands.hpp"
#include "platform.hpp"

namespace {

void run(cli::Arguments args) {
  const std::map<std::string, cli::Outcome (*)(const cli::Arguments&, cli::Inputs&)> commands{
      {"compare", cli::compare},   {"fit", cli::fit},         {"embed", cli::embed},
      {"classify", cli::classify}, {"info", cli::info},       {"plot", cli::plot},
      {"annotate", cli::annotate}, {"refine", cli::refine},   {"evaluate", cli::evaluate},
      {"search", cli::search},     {"predict", cli::predict}, {"explain", cli::explain},
      {"index", cli::index},       {"cluster", cli::cluster}, {"duplicates", cli::duplicates},
  };
  cli::check_output(args);
  cli::Inputs inputs(args);
  cli::take_index_file(args, inputs);
  cli::Outcome outcome;
  try {
    outcome = commands.at(args.command)(args, inputs);
  } catch (const mensura::DataError& error) {
    // A doubtful reading of a file is the likeliest cause.
    throw mensura::DataError(error.what() + inputs.doubts());
  }
  inputs.describe(outcome.summary);
  cli::deliver(outcome, args);
}

extern "C" void end_by(int signal) {
  mensura::remove_unfinished_files();  // NOLINT(bugprone-signal-handler): it is made for this
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

/// Leaves no temporary file behind, unless a signal is one that the caller ignores.
void handle_signals() {
  for (const int signal : cli::ending_signals) {
    if (std::signal(signal, end_by) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

}  // namespace

int main(int argc, char** argv) {
  handle_signals();
  try {
    if (const auto args = cli::parse_arguments(argc, argv)) run(*args);
    return 0;
  } catch (const mensura::Error& error) {
    std::cerr << "mensura: " << cli::as_message(error.what()) << '\n';
    return 2;
  } catch (const std::bad_alloc&) {
    std::cerr
        << "mensura: out of memory; this work needs more than the machine or its limits allow\n";
    return 2;
  } catch (const std::exception& error) {
    std::cerr << "mensura: failed: " << error.what() << '\n';
    return 1;
  }
}
