#pragma once

#include <iostream>

#include "data_sets.hpp"

namespace mensura::bench {

/// Of `count` calls, in seconds.
template <std::invocable<Index> Work>
double median_time(Index count, const Work& work) {
  std::vector<double> times;
  for (Index i = 0; i < count; ++i) {
    const Stopwatch watch;
    static_cast<void>(work(i));
    times.push_back(watch.seconds());
  }
  std::ranges::sort(times);
  return times[count / 2];
}

inline void print(std::string_view name, double value) {
  std::cout << name << ' ' << value << '\n';
}

}  // namespace mensura::bench
