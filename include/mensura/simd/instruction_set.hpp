#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string_view>
#include <vector>

#include <mensura/core/error.hpp>

// The scalar kernels are compiled where there are no others, and where MENSURA_SIMD_SCALAR is
// defined for the whole program, as it is for the tests.
#if defined(__GNUC__) && defined(__x86_64__)
#define MENSURA_SIMD_X86
#elif defined(__GNUC__) && defined(__aarch64__)
#define MENSURA_SIMD_NEON
#elif !defined(MENSURA_SIMD_SCALAR)
#define MENSURA_SIMD_SCALAR
#endif

namespace mensura {

/// What the hot loops are compiled for, whatever the compiler's flags. Narrow vectors come first.
enum class InstructionSet : std::uint8_t {
  scalar,
  sse2,
  neon,
  avx2,    ///< With FMA.
  avx512,  ///< Its F, DQ, BW and VL parts.
};

namespace detail {

inline constexpr std::array<std::string_view, 5> instruction_set_names{"scalar", "sse2", "neon",
                                                                       "avx2", "avx512"};

inline bool is_supported(InstructionSet set) {
#if defined(__MINGW32__) && !defined(__clang__) && !defined(MENSURA_UNALIGNED_VECTOR_MOVES)
  // MinGW's g++ aligns the stack to 16 bytes, but spills wider vectors as if it were to their size.
  // The CMake targets have the assembler mend that, and define the macro.
  if (set >= InstructionSet::avx2) return false;
#endif
#if defined(MENSURA_SIMD_X86)
  __builtin_cpu_init();  // In case a static initialiser is the caller.
  if (set == InstructionSet::avx512) {
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
  }
  if (set == InstructionSet::avx2)
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  if (set == InstructionSet::sse2) return true;
#elif defined(MENSURA_SIMD_NEON)
  if (set == InstructionSet::neon) return true;
#endif
#ifdef MENSURA_SIMD_SCALAR
  if (set == InstructionSet::scalar) return true;
#endif
  return false;
}

/// The widest that is not above `most`, or else the narrowest.
inline InstructionSet best_supported(InstructionSet most) {
  std::optional<InstructionSet> best;
  for (std::size_t i = 0; i < instruction_set_names.size(); ++i) {
    const auto set = static_cast<InstructionSet>(i);
    if (is_supported(set) && (!best || set <= most)) best = set;
  }
  return best.value_or(InstructionSet::scalar);
}

inline InstructionSet cap_from_environment() {
  const char* const name = std::getenv("MENSURA_MAX_INSTRUCTION_SET");
  if (name == nullptr || *name == '\0') return InstructionSet::avx512;
  const auto& names = instruction_set_names;
  const auto place = std::find(names.begin(), names.end(), name) - names.begin();
  if (place == std::ssize(names)) {
    fail<OptionError>("MENSURA_MAX_INSTRUCTION_SET is \"", name,
                      "\"; it must be one of scalar, sse2, neon, avx2 and avx512");
  }
  return static_cast<InstructionSet>(place);
}

inline std::atomic<InstructionSet>& instruction_set_in_use() {
  static std::atomic<InstructionSet> in_use = best_supported(cap_from_environment());
  return in_use;
}

}  // namespace detail

/// The name of a value, as options and reports spell it.
inline std::string_view to_string(InstructionSet set) {
  return detail::instruction_set_names.at(static_cast<std::size_t>(set));
}

/// Those that this program can run on this processor, narrowest first.
inline std::vector<InstructionSet> supported_instruction_sets() {
  std::vector<InstructionSet> sets;
  for (std::size_t i = 0; i < detail::instruction_set_names.size(); ++i) {
    const auto set = static_cast<InstructionSet>(i);
    if (detail::is_supported(set)) sets.push_back(set);
  }
  return sets;
}

/// The one that runs: the widest that is supported and not above the cap, else the narrowest. The
/// environment variable MENSURA_MAX_INSTRUCTION_SET sets the first cap; throws OptionError if that
/// holds no such name.
inline InstructionSet instruction_set() {
  return detail::instruction_set_in_use().load(std::memory_order_relaxed);
}

/// Replaces the cap, for the whole process, and returns the set that now runs. Models and indexes
/// stay valid. Sets differ in a result's last bits, so change it only between calls.
inline InstructionSet cap_instruction_set(InstructionSet most) {
  return detail::instruction_set_in_use() = detail::best_supported(most);
}

}  // namespace mensura
