#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>

#include "compile/unit.hpp"

namespace warpscope {

struct Target {
  std::uint32_t architecture = 0;
  /// Unoptimised, with the types and names of everything.
  bool debug = false;
};

struct CompilerOutput {
  std::optional<std::string> ptx;
  std::string log;
};

CompilerOutput run_nvcc(const Unit& unit, const Target& target, const std::stop_token& stop);

/// NVRTC is ten times faster than nvcc and makes the same code, but takes no host code and few headers.
bool suits_nvrtc(const Unit& unit);
CompilerOutput run_nvrtc(const Unit& unit, const Target& target, const std::stop_token& stop);

}  // namespace warpscope
