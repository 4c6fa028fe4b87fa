#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>

#include "analysis/program.hpp"
#include "compile/module.hpp"

namespace warpscope {

/// How much is known about a program's machine code, from least to most.
enum class Mapping : std::uint8_t {
  none,      ///< Nothing, not even its registers.
  pending,   ///< Only its registers: counts may be off.
  counts,    ///< Enough for exact counts.
  complete,  ///< The listing too, and the fates of branches.
};

struct MappedProgram {
  std::shared_ptr<const Program> program;
  Mapping mapping = Mapping::pending;
};

/// One kernel of a module, mapped at least as far as `wanted`, and further where that costs nothing.
/// Mapping::none takes `assumed_registers` for the kernel's.
/// Throws InputError for what the engines do not run or ptxas refuses.
MappedProgram make_program(const Module& module, const Signature& kernel, std::uint32_t architecture, Mapping wanted,
                           const std::stop_token& stop = {}, std::uint32_t assumed_registers = 0);

}  // namespace warpscope
