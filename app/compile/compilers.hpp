#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>

#include "base/files.hpp"
#include "base/process.hpp"
#include "compile/unit.hpp"

namespace warpscope {

/// The last two are compiled with -G. Of `types`, only the debug information is good for anything.
enum class Purpose : std::uint8_t { optimised, as_written, types };

struct Target {
  std::uint32_t architecture = 0;
  Purpose purpose = Purpose::optimised;
};

struct CompilerOutput {
  std::optional<std::string> ptx;
  std::string log;
};

CompilerOutput run_nvcc(const Unit& unit, const Target& target, const std::stop_token& stop);

/// Copies the unit into `folder` and runs nvcc there. `arguments` say what to make of it.
ProcessResult run_nvcc_in(const TemporaryFolder& folder, const Unit& unit, const Target& target,
                          std::vector<std::string> arguments, const std::stop_token& stop);

/// NVRTC is ten times faster than nvcc and makes the same code, but takes no host code and few headers.
bool suits_nvrtc(const Unit& unit, Purpose purpose);
CompilerOutput run_nvrtc(const Unit& unit, const Target& target, const std::stop_token& stop);

}  // namespace warpscope
