#pragma once

#include <cstdint>
#include <stop_token>
#include <string>
#include <vector>

#include "analysis/program.hpp"

namespace warpscope {

/// A cubin for one architecture, using at most `max_registers` a thread (0 for no cap). It is a gpu::Assembler.
std::string assemble(const std::string& ptx, std::uint32_t architecture, std::uint32_t max_registers,
                     const std::stop_token& stop);

/// One kernel of a PTX text, for one architecture. The answers come from ptxas and nvdisasm, and are cached.
struct AssembledKernel {
  const std::string& ptx;
  const std::string& symbol;
  std::uint32_t architecture = 0;

  /// Per thread, as a launch allocates them.
  std::uint32_t registers(const std::stop_token& stop) const;
  /// Takes about 0.4 s. A label is an entry of its own, ending in a colon.
  std::vector<MachineInstruction> listing(const std::stop_token& stop) const;
  bool listing_is_cached() const;
};

}  // namespace warpscope
