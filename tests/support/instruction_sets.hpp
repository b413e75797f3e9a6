#pragma once

#include <mensura/simd/instruction_set.hpp>

#include "support/catch.hpp"

namespace mensura::test {

/// Caps the instruction set while it lives.
class InstructionSetCap {
 public:
  explicit InstructionSetCap(InstructionSet most) : holds_(cap_instruction_set(most) == most) {}
  // NOLINTNEXTLINE(*-exception-escape): the earlier set was in use, so it is valid.
  ~InstructionSetCap() { cap_instruction_set(previous_); }
  InstructionSetCap(const InstructionSetCap&) = delete;
  InstructionSetCap& operator=(const InstructionSetCap&) = delete;

  [[nodiscard]] bool is_in_use() const { return holds_; }

 private:
  InstructionSet previous_ = instruction_set();
  bool holds_;
};

}  // namespace mensura::test

/// Runs the rest of a test case once for each instruction set that the processor has.
#define ON_EACH_INSTRUCTION_SET()                                                    \
  const InstructionSetCap cap(GENERATE(InstructionSet::scalar, InstructionSet::sse2, \
                                       InstructionSet::neon, InstructionSet::avx2,   \
                                       InstructionSet::avx512));                     \
  if (!cap.is_in_use()) return;                                                      \
  INFO(to_string(instruction_set()))
