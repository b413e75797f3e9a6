#pragma once

#include <mensura/core/control.hpp>

namespace mensura::detail {

/// The processes that share one fit. Each makes the same calls in the same order, and gets the same
/// results. Learners know no more of them than this; `mpi/` implements it.
class Team {
 public:
  virtual ~Team() = default;

  virtual void sum(std::span<float> values) const = 0;
  virtual void sum(std::span<double> values) const = 0;
  virtual void max(std::span<double> values) const = 0;
};

/// This process's rows among all the team's. Without a team they are all there are, and every
/// reduction leaves its argument as it is.
struct Shard {
  Index first = 0;  ///< Of these rows among all.
  Index total = 0;  ///< The count of all.
  const Team* team = nullptr;

  template <class Dense>
  void sum_all(Dense& values) const {
    if (team != nullptr) team->sum(std::span(values.data(), values.size()));
  }

  template <class Dense>
  void max_all(Dense& values) const {
    if (team != nullptr) team->max(std::span(values.data(), values.size()));
  }

  [[nodiscard]] double sum(double value) const {
    if (team != nullptr) team->sum(std::span(&value, 1));
    return value;
  }

  /// Whether any process has been asked to stop.
  [[nodiscard]] bool should_stop(const Control& control) const {
    return sum(control.stop.stop_requested() ? 1 : 0) > 0;
  }
};

}  // namespace mensura::detail
