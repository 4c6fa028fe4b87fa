#include <algorithm>
#include <array>
#include <mutex>
#include <span>

#include "base/binary.hpp"
#include "base/paths.hpp"
#include "compile/compilers.hpp"
#include "compile/nvrtc_job.hpp"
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
bool may_need_runtime(const Unit& unit, const std::map<std::string, std::string>& staged) {
  const auto names_runtime = [](const auto& file) {
    const std::string& code = file.second;
    for (std::size_t at = 0; (at = code.find("cuda", at)) != std::string::npos; at += 4)
      if (code[at + 4] != '_' && code[at + 4] != '.') return true;  // Not a header's name.
    return std::ranges::any_of(std::array{"CUDA", "tex", "surf", "<<<"},
                               [&](const char* part) { return code.find(part) != std::string::npos; });
  };
  const auto has_no_stand_in = [](const std::string& header) { return !stand_ins().contains(header); };
  return std::ranges::any_of(unit.system_headers, has_no_stand_in) || std::ranges::any_of(staged, names_runtime);
}

/// Compilers that are warm and have nothing to do.
class IdleCompilers {
 public:
  std::optional<std::string> ask(std::string_view request, const std::stop_token& stop) {
    // What NVRTC keeps from one compile to the next cannot add up.
    constexpr int most_compiles = 100;
    Compiler compiler = take();
    std::optional<std::string> answer = compiler.server->ask(request, stop);
    const std::scoped_lock lock(mutex_);
    if (answer && ++compiler.compiles < most_compiles) idle_.push_back(std::move(compiler));
    return answer;
  }

 private:
  struct Compiler {
    std::unique_ptr<Server> server;
    int compiles = 0;
  };

  Compiler take() {
    if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
      Compiler warm = std::move(idle_.back());
      idle_.pop_back();
      return warm;
    }
    Command command = compiler_limits();
    command.folder = install_prefix() / "libexec";  // NVRTC looks for headers there too.
    command.arguments = {command.folder / "warpscope-nvrtc", toolkit().nvrtc};
    return {std::make_unique<Server>(std::move(command))};
  }

  std::mutex mutex_;
  std::vector<Compiler> idle_;
};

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
  std::map<std::string, std::string> files = copy.staged();
  // NVRTC's own cache would start the CUDA driver.
  NvrtcJob job{
      .source = files.at(Unit::entry_name),
      .options = {"--no-cache", fmt::format("-arch=compute_{}", target.architecture), "-I" + toolkit().include.string(),
                  "-std=c++17", "-w", target.purpose == Purpose::optimised ? "-lineinfo" : "-G"}};
  if (!may_need_runtime(unit, files)) job.options.emplace_back("--minimal");
  files.insert(stand_ins().begin(), stand_ins().end());
  for (auto& [name, text] : files) {
    job.header_names.push_back(name);
    job.header_texts.push_back(std::move(text));
  }
  std::string request;
  BinaryWriter{[&](std::string_view bytes) { request += bytes; }}(job);

  static IdleCompilers compilers;
  std::optional<std::string> ptx = compilers.ask(request, stop);
  return {.ptx = ptx == "" ? std::nullopt : std::move(ptx)};
}

}  // namespace warpscope
