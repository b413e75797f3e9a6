#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include <mensura/core/stop.hpp>
#include <mensura/core/types.hpp>

namespace mensura {

/// How far a fit has come.
struct Progress {
  std::string_view stage{};      ///< What is being done, such as "training".
  Index done = 0;                ///< Units of this stage that are finished,
  Index total = 0;               ///< out of this many.
  std::optional<double> loss{};  ///< The latest loss, in a stage that has one.
};

/// How work is run, as opposed to what is computed.
struct Control {
  /// For one binary on one processor model, a seed gives the same bits at any thread count.
  std::uint64_t seed = 0;
  /// Empty takes as many as the affinity mask, a cgroup's CPU quota and OMP_NUM_THREADS all allow.
  std::optional<int> threads{};
  /// Called on the calling thread. What it throws leaves `fit`.
  std::function<void(const Progress&)> progress{};
  /// A fit that is asked to stop returns the usable model that it has. Any other call throws
  /// Stopped, unless it is done within its first quarter of a second.
  StopToken stop{};
};

namespace detail {

inline void notify(const Control& control, const Progress& progress) {
  if (control.progress) control.progress(progress);
}

}  // namespace detail
}  // namespace mensura
