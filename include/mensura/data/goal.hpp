#pragma once

#include <cstdint>
#include <string_view>

#include <mensura/core/version.hpp>

namespace mensura {

/// What a metric from `Labels` is for, and so what a learner holds out to judge it by.
enum class Goal : std::uint8_t {
  known_classes,  ///< New rows of the training classes, which their neighbours classify.
  new_classes,    ///< Rows of other classes, which should find one another.
};

/// The name of a value, as options and reports spell it.
inline std::string_view to_string(Goal goal) {
  return goal == Goal::known_classes ? "known-classes" : "new-classes";
}

}  // namespace mensura
