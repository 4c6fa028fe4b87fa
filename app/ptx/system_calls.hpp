#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "ptx/builtins.hpp"
#include "ptx/device_runtime.hpp"

namespace warpscope::ptx {

/// Lowers calls of the functions that the driver supplies: `printf`, `assert`, the heap and the device runtime.
class SystemCalls {
 public:
  /// `out` is at the kernel's start.
  SystemCalls(const File& file, Kernel& kernel, Builder& out);

  /// Each argument is a register of 32 or 64 bits, and a `dim3` is three. Returns the result, or zero where there is
  /// none. Refuses any other function.
  Operand emit(const Instruction& call, std::string_view name, const std::vector<Operand>& arguments,
               const BuiltinCall& builtin);

 private:
  struct Request;

  std::optional<Operand> emit_heap_call(const Request& request);
  std::optional<Operand> emit_launch_call(const Request& request);
  std::optional<Operand> emit_other_call(const Request& request);
  Operand begin_launch(const Request& request, std::vector<Operand> shape);
  Operand error_if_null(const Operand& pointer, DeviceError error);
  Operand remember(const Operand& error);

  Kernel& kernel_;
  Builder& out_;
  std::uint32_t record_bytes_ = 0;
  /// What cudaGetLastError gives. Only a file that uses the device runtime has one.
  std::optional<Operand> last_error_;
};

/// Whether any of the file's functions can launch a kernel, or make another call of the device runtime.
bool uses_device_runtime(const File& file);

}  // namespace warpscope::ptx
