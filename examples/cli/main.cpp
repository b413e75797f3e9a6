#include <iostream>

#include "command_options.hpp"
#include "platform.hpp"

namespace cli {
namespace {

/// Shows the progress of `args.control` while it lives, if the standard error is a terminal.
class ProgressBar {
 public:
  explicit ProgressBar(Arguments& args) : args_(&args) {
    if (args.progress || shows_errors_on_terminal())
      args.control.progress = [this](const mensura::Progress& progress) { draw(progress); };
  }
  ~ProgressBar() {
    args_->control.progress = {};
    wipe();
  }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

 private:
  void wipe() const {
    if (!line_.empty()) std::cerr << '\r' << std::string(line_.size(), ' ') << '\r';
  }

  void draw(const mensura::Progress& progress) {
    constexpr std::size_t width = 25;
    const std::size_t filled = width * progress.done / std::max<mensura::Index>(progress.total, 1);
    std::string line = args_->command + ": " + std::string(progress.stage) + " [" +
                       std::string(filled, '#') + std::string(width - filled, '.') + "] " +
                       std::to_string(100 * filled / width) + '%';
    if (line == line_) return;
    if (line.size() < line_.size()) wipe();
    line_ = std::move(line);
    std::cerr << '\r' << line_ << std::flush;
  }

  Arguments* args_;
  std::string line_;
};

/// Where the first file is an index, the second is QUERIES and not DATA.
void take_index_file(Arguments& args, Inputs& inputs) {
  if (inputs.model().has_index()) {
    if (!(args.queries + args.labels + args.ids + args.tags + args.targets).empty() ||
        !args.junk.empty())
      throw mensura::OptionError(args.model +
                                 ": is an index file, which takes the place of MODEL, DATA, "
                                 "--labels, --ids, --tags, --targets and --junk");
    std::swap(args.data, args.queries);
  } else if (args.data.empty()) {
    throw mensura::OptionError("DATA is required; see --help");
  }
  if (args.queries.empty() && (args.command != "search" || !args.query_ids.empty()))
    throw mensura::OptionError("QUERIES is required; see --help");
}

void add_commands(CLI::App& app, Arguments& args) {
  add_learning_commands(app, args);
  add_answering_commands(app, args);
  add_row_commands(app, args);
  add_matching_commands(app, args);
  add_evaluate_command(app, args);
  add_refine_command(app, args);
}

void run(int argc, char** argv) {
  Arguments args;
  CLI::App app("Learns distances from examples, and uses them.", "mensura");
  app.set_version_flag("--version", MENSURA_VERSION);
  app.require_subcommand(0, 1);
  add_commands(app, args);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return;
  } catch (const CLI::ParseError& error) {
    throw mensura::OptionError(std::string(error.what()) + "; see --help");
  }
  if (args.command.empty()) throw mensura::OptionError("a command is required; see --help");
  bool takes_index = false;
  for (const CLI::Option* const option : app.get_subcommand(args.command)->get_options()) {
    if (option->get_type_name() == "FILE")
      std::ranges::copy(option->results(), std::back_inserter(args.input_files));
    if (option->check_lname("output")) args.output_formats = option->get_type_name();
    if (option->get_name() == "DATA") takes_index = !option->get_required();
  }

  check_output(args);
  Inputs inputs(args);
  if (takes_index) take_index_file(args, inputs);
  Outcome outcome = [&] {
    const ProgressBar bar(args);
    return args.run(args, inputs);
  }();
  inputs.describe(outcome.summary);
  deliver(outcome, args);
}

extern "C" void end_by(int signal) {
  mensura::remove_unfinished_files();  // NOLINT(bugprone-signal-handler): it is made for this
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

/// Leaves no temporary file behind, unless a signal is one that the caller ignores.
void handle_signals() {
  for (const int signal : ending_signals) {
    if (std::signal(signal, end_by) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

}  // namespace

std::vector<std::string> all_flags() {
  Arguments unused;
  CLI::App app;
  add_commands(app, unused);
  std::vector<std::string> flags;
  for (const CLI::App* const command : app.get_subcommands({})) {
    for (const CLI::Option* const option : command->get_options())
      std::ranges::copy(option->get_lnames(), std::back_inserter(flags));
  }
  return flags;
}

}  // namespace cli

int main(int argc, char** argv) {
  cli::handle_signals();
  try {
    cli::run(argc, argv);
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
