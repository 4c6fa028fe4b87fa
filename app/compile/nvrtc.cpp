#include <dlfcn.h>
#include <nvrtc.h>

#include <algorithm>
#include <span>

#include "compile/compilers.hpp"
#include "compile/tokens.hpp"
#include "compile/toolkit.hpp"

namespace warpscope {
namespace {

/// Loaded on first use, since it is large and a cached file never needs it.
struct Library {
  void* handle = toolkit().nvrtc.empty() ? nullptr : dlopen(toolkit().nvrtc.c_str(), RTLD_LAZY | RTLD_LOCAL);

  template <typename Function>
  Function* find(const char* name) const {
    return handle != nullptr ? reinterpret_cast<Function*>(dlsym(handle, name)) : nullptr;
  }
  decltype(&nvrtcCreateProgram) create = find<decltype(nvrtcCreateProgram)>("nvrtcCreateProgram");
  decltype(&nvrtcCompileProgram) compile = find<decltype(nvrtcCompileProgram)>("nvrtcCompileProgram");
  decltype(&nvrtcGetPTXSize) ptx_size = find<decltype(nvrtcGetPTXSize)>("nvrtcGetPTXSize");
  decltype(&nvrtcGetPTX) ptx = find<decltype(nvrtcGetPTX)>("nvrtcGetPTX");
};

const Library& library() {
  static const Library loaded;
  return loaded;
}

/// What NVRTC gets for the headers that kernels include by habit. It has their device functions built in, and code
/// that needs more of them fails here and goes to nvcc.
const std::map<std::string, std::string, std::less<>>& stand_ins() {
  static const std::string integers =
      "typedef signed char int8_t; typedef short int16_t; typedef int int32_t; typedef long int64_t;\n"
      "typedef unsigned char uint8_t; typedef unsigned short uint16_t; typedef unsigned uint32_t;\n"
      "typedef unsigned long uint64_t;\n";
  static const std::map<std::string, std::string, std::less<>> headers{
      {"cuda.h", ""},   {"cuda_runtime.h", ""}, {"device_launch_parameters.h", ""},
      {"stdio.h", ""},  {"cstdio", ""},         {"stdlib.h", ""},
      {"assert.h", ""}, {"cassert", ""},        {"math.h", ""},
      {"cmath", ""},    {"stdint.h", integers}, {"cstdint", integers}};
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

/// Runs in a forked copy of the process, which exits straight after, so nothing is freed.
std::string compile_here(Unit unit, const Target& target) {
  if (target.purpose == Purpose::types) make_shared_arrays_local(unit);
  std::map<std::string, std::string> headers = unit.staged();
  headers.insert(stand_ins().begin(), stand_ins().end());
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const auto& [name, text] : headers) {
    names.push_back(name.c_str());
    texts.push_back(text.c_str());
  }
  const std::string architecture = fmt::format("-arch=compute_{}", target.architecture);
  const std::string include = "-I" + toolkit().include.string();
  const std::vector<const char*> options{architecture.c_str(), include.c_str(), "-std=c++17", "-w",
                                         target.purpose == Purpose::optimised ? "-lineinfo" : "-G"};
  nvrtcProgram program = nullptr;
  std::size_t size = 0;
  if (library().create(&program, headers[Unit::entry_name].c_str(), "rtc.cu", static_cast<int>(names.size()),
                       texts.data(), names.data()) != NVRTC_SUCCESS ||
      library().compile(program, static_cast<int>(options.size()), options.data()) != NVRTC_SUCCESS ||
      library().ptx_size(program, &size) != NVRTC_SUCCESS || size == 0)
    return {};
  std::string ptx(size - 1, '\0');
  library().ptx(program, ptx.data());
  return ptx;
}

}  // namespace

bool suits_nvrtc(const Unit& unit, Purpose purpose) {
  if (Unit copy = unit; purpose == Purpose::as_written && make_shared_arrays_local(copy)) return false;
  const auto is_known = [](const std::string& header) {
    return stand_ins().contains(header) || header == "cuda_fp16.h" || header == "cuda_bf16.h" || header == "mma.h";
  };
  const auto is_device_only = [](const Unit::File& file) {
    // Code that asks which compiler it has must get nvcc's answer.
    return file.code.find("__NVCC__") == std::string::npos && file.code.find("__CUDACC_RTC__") == std::string::npos &&
           std::ranges::none_of(file.items, [](const Item& item) { return item.body && !item.reaches_device; });
  };
  return unit.searched_folders.empty() && std::ranges::all_of(unit.system_headers, is_known) &&
         std::ranges::all_of(unit.files, is_device_only) && library().ptx != nullptr;
}

CompilerOutput run_nvrtc(const Unit& unit, const Target& target, const std::stop_token& stop) {
  Command limits = compiler_limits();
  limits.arguments = {"the compiler"};
  ProcessResult result = run_forked(limits, [&] { return compile_here(unit, target); }, stop);
  if (result.status != 0 || result.output.empty()) return {};
  return {.ptx = std::move(result.output)};
}

}  // namespace warpscope
