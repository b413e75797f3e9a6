#include "refusal.hpp"

#include <mensura/mensura.hpp>

// In a file of its own, so that two files that include everything must link together.
bool refuses_nan() {
  const std::array row{std::bit_cast<float>(0x7FC00000U)};
  try {
    static_cast<void>(mensura::Euclidean<float>(1).distance(row, row));
    return false;
  } catch (const mensura::DataError&) {
    return true;
  }
}
