#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "compile/unit.hpp"

namespace warpscope {

/// Which CUDA runtime a program is linked with. Our watching library stands in front of either.
enum class CudaRuntime : std::uint8_t { nvidia, cpu };

struct KernelResources {
  std::uint32_t registers = 0;
  std::uint32_t stack_bytes = 0;
};

/// One frame of a host call stack.
struct HostFrame {
  /// It is in the code that nvcc writes to launch a kernel.
  bool is_stub = false;
  /// Indexes Unit::files; nothing for code that is not the user's.
  std::optional<std::size_t> file;
  std::uint32_t line = 0;
};

/// A whole program, host code too, compiled and linked in a folder of its own.
class Executable {
 public:
  /// Throws CompileError, InputError or Cancelled.
  Executable(const SourceRequest& request, std::uint32_t architecture, CudaRuntime runtime,
             const std::stop_token& stop);

  const Unit& unit() const { return unit_; }
  std::filesystem::path file() const { return folder_.path() / "program"; }
  std::filesystem::path ptx_file() const { return folder_.path() / "unit.ptx"; }
  /// By symbol.
  const std::map<std::string, KernelResources>& kernels() const { return kernels_; }
  const std::vector<std::string>& assumptions() const { return assumptions_; }

  /// For each offset of an instruction, the frames that it stands for, innermost first.
  std::map<std::uint64_t, std::vector<HostFrame>> frames_at(const std::vector<std::uint64_t>& offsets) const;

 private:
  TemporaryFolder folder_;
  Unit unit_;
  std::map<std::string, KernelResources> kernels_;
  std::vector<std::string> assumptions_;
};

/// The toolkit's libcudart. Throws InputError if it is not installed.
std::filesystem::path cudart_file();

}  // namespace warpscope
