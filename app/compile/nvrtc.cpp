#include <algorithm>
#include <array>
#include <span>

#include "base/files.hpp"
#include "base/paths.hpp"
#include "compile/compilers.hpp"
#include "compile/tokens.hpp"
#include "compile/toolkit.hpp"

namespace warpscope {
namespace {

/// What NVRTC gets for the headers that kernels include by habit. It has their device functions built in, and code
/// that needs more of them fails here and goes to nvcc.
const std::map<std::string, std::string, std::less<>>& stand_ins() {
  static const std::string integers =
      "typedef signed char int8_t; typedef short int16_t; typedef int int32_t; typedef long int64_t;\n"
      "typedef unsigned char uint8_t; typedef unsigned short uint16_t; typedef unsigned uint32_t;\n"
      "typedef unsigned long uint64_t;\n";
  static const std::string assertions = "#ifdef NDEBUG\n#undef assert\n#define assert(...) ((void)0)\n#endif\n";
  static const std::map<std::string, std::string, std::less<>> headers{{"cuda.h", ""},
                                                                       {"cuda_runtime.h", ""},
                                                                       {"device_launch_parameters.h", ""},
                                                                       {"stdio.h", ""},
                                                                       {"cstdio", ""},
                                                                       {"stdlib.h", ""},
                                                                       {"assert.h", assertions},
                                                                       {"cassert", assertions},
                                                                       {"math.h", ""},
                                                                       {"cmath", ""},
                                                                       {"stdint.h", integers},
                                                                       {"cstdint", integers}};
  return headers;
}

/// NVRTC's debug information leaves out the shared arrays that functions declare, but has their local arrays. This
/// turns the first into the second, and returns whether there were any.
bool make_shared_arrays_local(Unit& unit) {
  bool found = false;
  for (Unit::File& file : unit.files) {
    for (const Item& item : file.items) {
      const std::vector<Token> tokens = tokenize(std::string_view(file.code).substr(item.begin, item.end - item.begin));
      for (std::size_t i = 1; item.body && i + 1 < tokens.size(); ++i) {
        if (tokens[i] != "__shared__") continue;
        std::size_t first = i;
        while (first > 0 && tokens[first] != ";" && tokens[first] != "{" && tokens[first] != "}") --first;
        const std::span specifiers = std::span(tokens).subspan(first, i + 2 - first);
        if (std::ranges::count(specifiers, "extern", &Token::text) > 0) continue;
        for (const Token& token : specifiers)
          if (token == "__shared__" || token == "static" || token == "__device__") overwrite(file.code, token, "");
        found = true;
      }
    }
  }
  return found;
}

/// Without textures, launches and the runtime's types, NVRTC takes a third less time.
bool may_need_runtime(const Unit& unit) {
  const auto names_runtime = [](const auto& file) {
    const std::string& code = file.second;
    for (std::size_t at = 0; (at = code.find("cuda", at)) != std::string::npos; at += 4)
      if (code[at + 4] != '_' && code[at + 4] != '.') return true;  // Not a header's name.
    return std::ranges::any_of(std::array{"CUDA", "tex", "surf", "<<<"},
                               [&](const char* part) { return code.find(part) != std::string::npos; });
  };
  const auto has_no_stand_in = [](const std::string& header) { return !stand_ins().contains(header); };
  return std::ranges::any_of(unit.system_headers, has_no_stand_in) || std::ranges::any_of(unit.staged(), names_runtime);
}

}  // namespace

bool suits_nvrtc(const Unit& unit, Purpose purpose) {
  if (Unit copy = unit; purpose == Purpose::as_written && make_shared_arrays_local(copy)) return false;
  const auto is_known = [](const std::string& header) {
    return stand_ins().contains(header) || header == "cuda_fp16.h" || header == "cuda_bf16.h" || header == "mma.h";
  };
  const auto is_device_only = [](const Unit::File& file) {
    // nvcc and its headers define these and NVRTC does not, so `#if` and `#ifndef` would silently choose other code.
    constexpr std::array macros{"__NVCC__", "__CUDACC_RTC__", "CUDA_VERSION", "CUDART_VERSION", "__GNUC__",
                                "__linux",  "__unix",         "__x86_64",     "M_PI",           "M_SQRT",
                                "M_LN",     "INFINITY",       "INT_MAX",      "INT_MIN"};
    return std::ranges::none_of(macros, [&](const char* name) { return file.code.find(name) != std::string::npos; }) &&
           std::ranges::none_of(file.items, [](const Item& item) { return item.body && !item.reaches_device; });
  };
  return unit.searched_folders.empty() && std::ranges::all_of(unit.system_headers, is_known) &&
         std::ranges::all_of(unit.files, is_device_only) && !toolkit().nvrtc.empty();
}

CompilerOutput run_nvrtc(const Unit& unit, const Target& target, const std::stop_token& stop) {
  Unit copy = unit;
  if (target.purpose == Purpose::types) make_shared_arrays_local(copy);
  const TemporaryFolder folder;
  for (const auto& [name, text] : copy.staged()) folder.write(name, text);
  for (const auto& [name, text] : stand_ins()) folder.write(name, text);

  Command command = compiler_limits();
  command.folder = folder.path();
  // NVRTC's own cache would start the CUDA driver.
  command.arguments = {install_prefix() / "libexec/warpscope-nvrtc",
                       toolkit().nvrtc,
                       Unit::entry_name,
                       "--no-cache",
                       fmt::format("-arch=compute_{}", target.architecture),
                       "-I" + toolkit().include.string(),
                       "-std=c++17",
                       "-w",
                       target.purpose == Purpose::optimised ? "-lineinfo" : "-G"};
  if (!may_need_runtime(unit)) command.arguments.emplace_back("--minimal");
  ProcessResult result = run_process(command, stop);
  if (result.status != 0 || result.output.empty()) return {};
  return {.ptx = std::move(result.output)};
}

}  // namespace warpscope
