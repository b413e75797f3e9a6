#include <exception>
#include <iostream>
#include <map>
#include <new>

#include "commands.hpp"
#include "print.hpp"

namespace {

void run(const cli::Arguments& args) {
  const std::map<std::string, cli::Result (*)(const cli::Arguments&)> commands{
      {"compare", cli::compare},   {"fit", cli::fit},       {"embed", cli::embed},
      {"classify", cli::classify}, {"info", cli::info},     {"plot", cli::plot},
      {"annotate", cli::annotate}, {"refine", cli::refine}, {"evaluate", cli::evaluate},
      {"search", cli::search},
  };
  const cli::Result result = commands.at(args.command)(args);
  if (args.json) {
    std::cout << result.dump(2, ' ', false, cli::Result::error_handler_t::replace) << '\n';
  } else {
    cli::print_result(std::cout, result);
  }
  if (!std::cout.flush()) throw mensura::FileError("the standard output cannot be written");
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (const auto args = cli::parse_arguments(argc, argv)) run(*args);
    return 0;
  } catch (const mensura::Error& error) {
    std::cerr << "mensura: " << cli::printable(error.what()) << '\n';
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
