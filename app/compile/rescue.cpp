#include "compile/rescue.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "base/text.hpp"
#include "compile/diagnostics.hpp"
#include "compile/tokens.hpp"

namespace warpscope {
namespace {

constexpr std::size_t max_missing_headers = 32;
/// Rounds that leave out single statements, which keeps the launches that instantiate templates, and all rounds.
constexpr int statement_rounds = 2;
constexpr int max_dropping_rounds = 10;

constexpr std::string_view old_warp_path = "/warpscope/old-warp-functions";
constexpr std::string_view old_warp_functions = R"(
#define WARPSCOPE_SHUFFLE(name) template <typename T> __device__ __forceinline__ \
  T name(T value, int lane, int width = 32) { return name##_sync(__activemask(), value, lane, width); }
WARPSCOPE_SHUFFLE(__shfl) WARPSCOPE_SHUFFLE(__shfl_up) WARPSCOPE_SHUFFLE(__shfl_down) WARPSCOPE_SHUFFLE(__shfl_xor)
__device__ __forceinline__ unsigned _wballot(int vote) { return __ballot_sync(__activemask(), vote); }
__device__ __forceinline__ int _wany(int vote) { return __any_sync(__activemask(), vote); }
__device__ __forceinline__ int _wall(int vote) { return __all_sync(__activemask(), vote); }
)";

/// What textbooks' host code uses and CUDA 13 has removed.
constexpr std::string_view old_runtime_calls = R"(
#line 1 "/warpscope/old-runtime-calls"
struct WarpscopeDeviceProp : cudaDeviceProp {
  int clockRate, memoryClockRate, deviceOverlap, computeMode, kernelExecTimeoutEnabled, singleToDoublePrecisionPerfRatio;
};
inline cudaError_t cudaGetDeviceProperties(WarpscopeDeviceProp* p, int device) {
  if (cudaError_t error = cudaGetDeviceProperties(static_cast<cudaDeviceProp*>(p), device)) return error;
  cudaDeviceGetAttribute(&p->clockRate, cudaDevAttrClockRate, device);
  cudaDeviceGetAttribute(&p->memoryClockRate, cudaDevAttrMemoryClockRate, device);
  cudaDeviceGetAttribute(&p->deviceOverlap, cudaDevAttrGpuOverlap, device);
  cudaDeviceGetAttribute(&p->computeMode, cudaDevAttrComputeMode, device);
  cudaDeviceGetAttribute(&p->kernelExecTimeoutEnabled, cudaDevAttrKernelExecTimeout, device);
  return cudaDeviceGetAttribute(&p->singleToDoublePrecisionPerfRatio, cudaDevAttrSingleToDoublePrecisionPerfRatio, device);
}
#define cudaDeviceProp WarpscopeDeviceProp
#define cudaThreadSynchronize cudaDeviceSynchronize
#define cudaThreadExit cudaDeviceReset
inline cudaMemLocation warpscope_location(int device) {
  return {device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, device};
}
inline cudaError_t cudaMemPrefetchAsync(const void* first, size_t bytes, int device, cudaStream_t stream = 0) {
  return cudaMemPrefetchAsync(first, bytes, warpscope_location(device), 0, stream);
}
inline cudaError_t cudaMemAdvise(const void* first, size_t bytes, cudaMemoryAdvise advice, int device) {
  return cudaMemAdvise(first, bytes, advice, warpscope_location(device));
}
)";

/// Where the code, its macros included, has this word.
std::vector<Token> uses_of(std::string_view word, std::string_view code) {
  std::vector<Token> uses;
  if (code.find(word) == std::string_view::npos) return uses;
  for (const Token& token : tokenize(code))
    for (const Token& part : token.kind == Token::Kind::directive ? directive_parts(token) : std::vector{token})
      if (part == word) uses.push_back(part);
  return uses;
}

/// A header that a file opened alone expects its includer to have included, or that a host library would bring.
struct UsualHeader {
  std::string_view name;
  std::string_view declares;
  std::string_view addition;
};

constexpr auto usual_headers = std::to_array<UsualHeader>({
    {"stdio.h", "printf"},
    {"assert.h", "assert"},
    {"stdint.h", "int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t uintptr_t"},
    {"float.h", "FLT_MAX FLT_MIN FLT_EPSILON DBL_MAX DBL_MIN DBL_EPSILON"},
    {"cuda_fp16.h", "half half2 __half __half2"},
    {"cuda_bf16.h", "nv_bfloat16 nv_bfloat162 __nv_bfloat16 __nv_bfloat162"},
    {"cuComplex.h",
     "cuComplex cuFloatComplex cuDoubleComplex cufftComplex cufftDoubleComplex cufftReal cufftDoubleReal",
     "typedef cuComplex cufftComplex; typedef cuDoubleComplex cufftDoubleComplex;"
     "typedef float cufftReal; typedef double cufftDoubleReal;"},
    {"curand_kernel.h", "curandState curandState_t"},
});

bool mentions(const Diagnostic& error, std::string_view text) { return error.message.find(text) != std::string::npos; }

/// Spaces in place of the code in [begin, end). Lines and directives stay, and so does every offset.
void blank(std::string& code, std::size_t begin, std::size_t end) {
  for (const Token& token : tokenize(std::string_view(code).substr(begin, end - begin)))
    if (token.kind != Token::Kind::directive) overwrite(code, token, "");
}

/// Blanks the statements of a function that touch `line`, short of their semicolons and braces.
void blank_statements(std::string& code, const Item& function, std::uint32_t line) {
  std::size_t begin = *function.body;
  int parentheses = 0;
  bool touches = false;
  for (const Token& token : tokenize(std::string_view(code).substr(begin, function.end - begin))) {
    parentheses += token == "(" ? 1 : token == ")" ? -1 : 0;
    if (parentheses != 0 || (token != ";" && token != "{" && token != "}")) {
      touches |= function.body_line + token.line - 1 == line;
      continue;
    }
    const auto end = static_cast<std::size_t>(token.text.data() - code.data());
    if (touches) blank(code, begin, end);
    begin = end + 1;
    touches = false;
  }
}

Unit::File* file_of(Unit& unit, const Diagnostic& error) {
  const auto file = std::ranges::find(unit.files, error.file, [](const Unit::File& f) { return f.source.path; });
  return file != unit.files.end() && error.line != 0 ? &*file : nullptr;
}

auto items_at(const Unit::File& file, std::uint32_t line) {
  return file.items |
         std::views::filter([line](const Item& item) { return item.first_line <= line && line <= item.last_line; });
}

/// Blanks each include of that name, and the one at the error's line, which may only lead to it.
bool blank_includes(Unit& unit, std::string_view name, const Diagnostic& error) {
  bool blanked = false;
  for (Unit::File& file : unit.files) {
    for (const Token& token : tokenize(file.code)) {
      const auto included = token.kind == Token::Kind::directive ? included_name(token.text) : std::nullopt;
      const bool is_at_error = &file == file_of(unit, error) && token.line == error.line;
      if (!included || (included != name && !(is_at_error && unit.system_headers.contains(*included)))) continue;
      overwrite(file.code, token, "");
      blanked = true;
    }
  }
  return blanked;
}

bool is_in_device_code(Unit& unit, const Diagnostic& error) {
  const Unit::File* file = file_of(unit, error);
  return file != nullptr && std::ranges::any_of(items_at(*file, error.line), &Item::reaches_device);
}

}  // namespace

Rescue::Rescue(Unit& unit) : unit_(unit) {
  bool is_needed = false;
  for (Unit::File& file : unit.files) {
    for (const std::string_view shuffle : {"__shfl", "__shfl_up", "__shfl_down", "__shfl_xor"})
      is_needed |= !uses_of(shuffle, file.code).empty();
    // The toolkit still declares the votes, and its libraries use the same names for other things, so we rename the
    // calls.
    for (const std::string_view vote : {"__ballot", "__any", "__all"}) {
      for (const Token& use : uses_of(vote, file.code)) {
        overwrite(file.code, use, fmt::format("_w{}", vote.substr(2)));
        is_needed = true;
      }
    }
  }
  if (is_needed) unit.prologue += fmt::format("#line 1 \"{}\"{}", old_warp_path, old_warp_functions);
}

bool Rescue::replace_old_header(const Diagnostic& error) {
  // What is left of these is in the runtime's header.
  constexpr std::array removed{"cuda_texture_types.h", "cuda_surface_types.h", "texture_fetch_functions.h",
                               "surface_functions.h"};
  const std::string name = header_missed_by(error);
  const bool has_moved = name.starts_with("nvToolsExt");
  if ((!has_moved && std::ranges::count(removed, name) == 0) || !blank_includes(unit_, name, error)) return false;
  if (has_moved) unit_.prologue += fmt::format("#include <nvtx3/{}>\n", name);
  old_headers_.insert(name);
  return true;
}

bool Rescue::drop_missing_header(const Diagnostic& error) {
  const std::string name = header_missed_by(error);
  if (name.empty() || missing_headers_.size() == max_missing_headers || !blank_includes(unit_, name, error))
    return false;
  missing_headers_.push_back(error);
  return true;
}

bool Rescue::change_options(const Diagnostic& error) {
  if (mentions(error, "separate compilation") || mentions(error, "Unresolved extern"))
    return !std::exchange(unit_.is_relocatable, true);
  const bool is_newer =
      std::ranges::any_of(std::array{"\"concept\"", "\"requires\"", "\"consteval\"", "\"constinit\"",
                                     "\"auto\" is not allowed", "namespace \"std\" has no member", "C++20"},
                          [&](const char* sign) { return mentions(error, sign); });
  return is_newer && !std::exchange(unit_.needs_cpp20, true);
}

bool Rescue::add_header(const Diagnostic& error) {
  for (const auto& [header, names, addition] : usual_headers) {
    for (const std::string_view name : split(names, ' ')) {
      if (error.message != fmt::format("identifier \"{}\" is undefined", name)) continue;
      if (!added_headers_.emplace(header).second) return false;
      unit_.prologue += fmt::format("#include <{}>\n{}\n", header, addition);
      return true;
    }
  }
  return false;
}

bool Rescue::drop_host_code(const Diagnostic& error) {
  Unit::File* file = file_of(unit_, error);
  if (file == nullptr || is_in_device_code(unit_, error)) return false;
  const std::string before = file->code;
  for (const Item& item : items_at(*file, error.line)) {
    if (item.body && error.line >= item.body_line) {
      if (dropping_rounds_ <= statement_rounds) blank_statements(file->code, item, error.line);
      if (dropping_rounds_ > statement_rounds) blank(file->code, *item.body + 1, item.end - 1);
    }
    const bool is_in_head =
        !item.body || error.line < item.body_line || (error.line == item.body_line && file->code == before);
    if (is_in_head) blank(file->code, item.begin, item.end);
  }
  if (file->code == before) return false;
  dropped_.push_back(error);
  return true;
}

bool Rescue::add_old_runtime_calls(const Diagnostic& error) {
  const bool is_removed =
      std::ranges::any_of(std::array{"\"cudaDeviceProp\" has no member", "\"cudaThread", "\"cudaMemLocation\"",
                                     "\"cudaMemAdvise\"", "\"cudaMemPrefetchAsync\""},
                          [&](const char* sign) { return mentions(error, sign); });
  if (!is_removed || std::exchange(has_old_runtime_calls_, true)) return false;
  unit_.prologue += old_runtime_calls;
  return true;
}

bool Rescue::mend_whole(const std::vector<Diagnostic>& errors) {
  return std::ranges::count_if(errors, [&](const Diagnostic& error) {
           return replace_old_header(error) || change_options(error) || add_header(error) ||
                  add_old_runtime_calls(error);
         }) > 0;
}

bool Rescue::mend(const std::vector<Diagnostic>& errors) {
  const auto try_all = [&](bool (Rescue::*step)(const Diagnostic&)) {
    return std::ranges::count_if(errors, [&](const Diagnostic& error) { return (this->*step)(error); }) > 0;
  };
  if (try_all(&Rescue::drop_missing_header) || try_all(&Rescue::change_options) || try_all(&Rescue::add_header))
    return true;

  if (dropping_rounds_ == 0) {
    first_errors_ = errors;
    // A slip of syntax is the user's to fix, and puts our outline of the file in doubt.
    if (missing_headers_.empty() && errors[0].message.starts_with("expected")) return false;
    if (errors[0].message == "unterminated comment") return false;
  }
  // Errors in device code may only follow from those in host code, so we go on for as long as there are the latter.
  while (++dropping_rounds_ <= max_dropping_rounds) {
    if (try_all(&Rescue::drop_host_code)) return true;
    if (dropping_rounds_ > statement_rounds) break;
  }
  return false;
}

std::vector<std::string> Rescue::assumptions(std::string_view ptx) const {
  std::vector<std::string> sentences;
  if (ptx.find(old_warp_path) != std::string_view::npos)
    sentences.emplace_back(
        "Shuffles and votes without _sync, which CUDA has removed, were taken as their _sync forms over the active "
        "lanes.");
  if (!missing_headers_.empty())
    sentences.push_back(fmt::format("Not found, and taken to matter only to host code: {}.",
                                    fmt::join(missing_headers_ | std::views::transform(header_missed_by), ", ")));
  if (!added_headers_.empty())
    sentences.push_back(fmt::format("Included, since the file needs it: {}.", fmt::join(added_headers_, ", ")));
  if (!old_headers_.empty())
    sentences.push_back(
        fmt::format("Replaced, since CUDA 13 has moved or removed it: {}.", fmt::join(old_headers_, ", ")));
  if (unit_.needs_cpp20) sentences.emplace_back("It was compiled as C++20.");
  if (has_old_runtime_calls_)
    sentences.emplace_back("Calls and device properties that CUDA 13 has removed were given their old meaning.");
  if (unit_.is_relocatable) sentences.emplace_back("It was compiled as relocatable device code (-rdc=true).");
  if (!dropped_.empty())
    sentences.push_back(fmt::format("Host code that does not compile here was left out, first at {}:{} ({}).",
                                    dropped_[0].file.filename().string(), dropped_[0].line, dropped_[0].message));
  return sentences;
}

std::vector<Diagnostic> Rescue::explain(std::vector<Diagnostic> errors) const {
  const auto in_device_code = [&](const Diagnostic& error) { return is_in_device_code(unit_, error); };
  // Errors that follow from what we left out would mislead.
  const auto was_there = [&](const Diagnostic& error) { return std::ranges::count(first_errors_, error) > 0; };
  if (!first_errors_.empty() && !std::ranges::all_of(errors, was_there)) errors = first_errors_;
  std::ranges::stable_partition(errors, in_device_code);
  const bool may_be_the_cause = mentions(errors[0], "undefined") || mentions(errors[0], "name");
  errors.insert(may_be_the_cause ? errors.begin() : errors.end(), missing_headers_.begin(), missing_headers_.end());
  return errors;
}

}  // namespace warpscope
