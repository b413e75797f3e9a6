#pragma once

#include <iomanip>
#include <iostream>

#include "data_sets.hpp"

// Each suite prints Markdown tables, from which docs/accuracy.md takes its figures.

namespace mensura::bench {

void classification_suite(const Path& data);
void auto_suite(const Path& data);
void noisy_suite(const Path& data);
void degrees_suite(const Path& data);
void tuned_suite(const Path& data);
void linear_suite(const Path& data);
void verification_suite(const Path& data);
void plane_suite(const Path& data);
void fashion_suite(const Path& data);
void tagging_suite(const Path& data);
void retrieval_suite(const Path& data);

inline void print_header(const std::vector<std::string>& names) {
  std::string rule = "|";
  std::cout << "\n|";
  for (const std::string& name : names) {
    std::cout << ' ' << name << " |";
    rule += " --- |";
  }
  std::cout << '\n' << rule << '\n';
}

inline void print_row(const std::string& name, const std::vector<double>& values,
                      int decimals = 2) {
  std::cout << "| " << name << " |" << std::fixed << std::setprecision(decimals);
  for (const double value : values) std::cout << ' ' << value << " |";
  std::cout << '\n' << std::flush;
}

}  // namespace mensura::bench
