#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "analysis/engine.hpp"
#include "gpu/devices.hpp"

namespace warpscope::gpu {

/// Turns PTX text into a cubin for one architecture (90 for sm_90), using at most `max_registers` a thread.
using Assembler = std::function<std::string(const std::string& ptx, std::uint32_t architecture,
                                            std::uint32_t max_registers, std::stop_token)>;

/// Runs PTX on a GPU, with probes that count, guard every address and bound every loop.
std::unique_ptr<Engine> make_engine(const Gpu& gpu, Assembler assemble);

}  // namespace warpscope::gpu
