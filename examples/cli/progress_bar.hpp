#pragma once

#include <iostream>
#include <string>
#include <utility>

#include <mensura/core/control.hpp>

#include "arguments.hpp"
#include "platform.hpp"

namespace cli {

inline mensura::Control control_from(const Arguments& args) {
  return {.seed = args.seed, .threads = args.threads};
}

/// One line on the standard error, if that is a terminal, which is wiped when this goes.
class ProgressBar {
 public:
  ProgressBar(const Arguments& args, std::string title)
      : title_(std::move(title)), control_(control_from(args)) {
    if (args.progress || shows_errors_on_terminal()) {
      control_.progress = [this](const mensura::Progress& progress) { draw(progress); };
    }
  }
  ~ProgressBar() { wipe(); }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  [[nodiscard]] const mensura::Control& control() const { return control_; }

 private:
  void wipe() const {
    if (!line_.empty()) std::cerr << '\r' << std::string(line_.size(), ' ') << '\r';
  }

  void draw(const mensura::Progress& progress) {
    constexpr std::size_t width = 25;
    const std::size_t filled = width * progress.done / std::max<mensura::Index>(progress.total, 1);
    std::string line = title_ + ": " + std::string(progress.stage) + " [" +
                       std::string(filled, '#') + std::string(width - filled, '.') + "] " +
                       std::to_string(100 * filled / width) + '%';
    if (line == line_) return;
    if (line.size() < line_.size()) wipe();
    line_ = std::move(line);
    std::cerr << '\r' << line_ << std::flush;
  }

  std::string title_;
  std::string line_;
  mensura::Control control_;
};

}  // namespace cli
