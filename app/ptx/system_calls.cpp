#include "ptx/system_calls.hpp"

#include <fmt/format.h>

#include <string>

#include "base/symbols.hpp"
#include "ptx/symbols.hpp"

namespace warpscope::ptx {
namespace {

constexpr std::string_view runtime_prefix = "__cudaCDP2";
constexpr std::uint64_t max_parameter_bytes = 32 << 10;

Operand number(auto value) { return Operand::immediate(static_cast<std::uint64_t>(value)); }

/// "cudaMalloc" for __cudaCDP2Malloc, with or without a default stream for each thread.
std::string public_name(std::string_view name) {
  if (!name.starts_with(runtime_prefix)) return std::string(name);
  return fmt::format("cuda{}", name.substr(0, name.find("_ptsz")).substr(runtime_prefix.size()));
}

/// Any kernel's parameters fit in a record, so a launch need not know which it names.
std::uint32_t record_bytes(const File& file) {
  std::uint64_t largest = sizeof(RowCopy);
  for (const Function& function : file.functions) {
    std::uint64_t end = 0;
    for (const Variable& parameter : function.parameters) end = align_up(end, parameter.alignment) + parameter.bytes;
    if (function.is_kernel) largest = std::max(largest, std::min(end, max_parameter_bytes));
  }
  return static_cast<std::uint32_t>(sizeof(QueuedLaunch) + align_up(largest, 16));
}

/// Whether any of its variables reads like a format with a `%s`.
bool may_print_strings(const Kernel& kernel) {
  return std::ranges::any_of(kernel.variables, [](const Variable& variable) {
    const std::string_view text(reinterpret_cast<const char*>(variable.initial.data()), variable.initial.size());
    for (std::size_t at = 0; (at = text.find('%', at)) != std::string_view::npos;)
      if (at = text.find_first_not_of("-.*0123456789", at + 1); at < text.size() && text[at] == 's') return true;
    return false;
  });
}

}  // namespace

struct SystemCalls::Request {
  std::string name;
  /// A letter for each argument: `l` for 64 bits, `r` for 32.
  std::string widths;
  const std::vector<Operand>& arguments;
  const BuiltinCall& builtin;

  bool is(std::string_view function, std::string_view letters) const { return name == function && widths == letters; }
  const Operand& operator[](std::size_t i) const { return arguments[i]; }
};

bool uses_device_runtime(const File& file) {
  return std::ranges::any_of(file.functions,
                             [](const Function& each) { return each.name.starts_with(runtime_prefix); });
}

SystemCalls::SystemCalls(const File& file, Kernel& kernel, Builder& out) : kernel_(kernel), out_(out) {
  if (!uses_device_runtime(file)) return;
  record_bytes_ = record_bytes(file);
  last_error_ = out.compute(Type::u32, "mov.u32", {number(DeviceError::none)});
}

Operand SystemCalls::emit(const Instruction& call, std::string_view name, const std::vector<Operand>& arguments,
                          const BuiltinCall& builtin) {
  Request request{public_name(name), "", arguments, builtin};
  for (const Operand& argument : arguments) request.widths += size_of(out_.type_of(argument)) == 8 ? 'l' : 'r';
  if (request.is("vprintf", "ll")) {
    const Operand pack = may_print_strings(kernel_) ? builtin("pack_print", arguments) : arguments[1];
    out_.emit("print", {arguments[0], pack}).ptx_line = call.ptx_line;
    return number(0);
  }
  if (name == "__assertfail" && request.widths.starts_with('l')) {
    out_.emit("fail_assert", {arguments[0]}).ptx_line = call.ptx_line;
    return number(0);
  }

  const bool is_of_runtime = name.starts_with(runtime_prefix) && last_error_;
  std::optional<Operand> result;
  if (is_of_runtime || name == "malloc" || name == "free") result = emit_heap_call(request);
  if (is_of_runtime && !result) result = emit_launch_call(request);
  if (is_of_runtime && !result) result = emit_other_call(request);
  if (!result)
    refuse(is_of_runtime ? request.name + " on the device" : "the external function " + demangled(request.name),
           call.source, call.ptx_line);
  kernel_.uses_device_runtime |= is_of_runtime;
  out_.caveat(is_of_runtime ? "The device runtime's own instructions, as for a launch, are not counted."
                            : "The instructions inside malloc and free are not counted.");
  return *result;
}

Operand SystemCalls::error_if_null(const Operand& pointer, DeviceError error) {
  const Operand is_null = out_.compute(Type::pred, "setp.eq.u64", {pointer, number(0)});
  return remember(out_.compute(Type::u32, "selp.b32", {number(error), number(DeviceError::none), is_null}));
}

Operand SystemCalls::remember(const Operand& error) {
  const Operand has_failed = out_.compute(Type::pred, "setp.ne.u32", {error, number(DeviceError::none)});
  out_.emit("selp.b32", {*last_error_, error, *last_error_, has_failed});
  return error;
}

std::optional<Operand> SystemCalls::emit_heap_call(const Request& request) {
  Operand result = number(DeviceError::none);
  if (request.is("malloc", "l")) {
    result = request.builtin("heap_allocate", {request[0]});
  } else if (request.is("cudaMalloc", "ll")) {
    const Operand block = request.builtin("heap_allocate", {request[1]});
    out_.emit("st.b64", {Operand::address(request[0], 0), block});
    result = error_if_null(block, DeviceError::out_of_memory);
  } else if (request.is("free", "l") || request.is("cudaFree", "l")) {
    const Operand is_freed = out_.new_label();
    out_.jump_if_equal(request.builtin("heap_free", {request[0]}), 0, is_freed);
    out_.emit("trap", {{.name = "a free of memory that device malloc did not give, that is already freed, or that "
                                "a store past another block has damaged"}});
    out_.place(is_freed);
  } else {
    return std::nullopt;
  }
  kernel_.uses_heap = true;
  return result;
}

/// `shape` is the kernel, its grid and block, and its shared bytes.
Operand SystemCalls::begin_launch(const Request& request, std::vector<Operand> shape) {
  shape.insert(shape.begin(), {number(record_bytes_), number(out_.source().file), number(out_.source().line)});
  Operand parameters = request.builtin("begin_launch", shape);
  error_if_null(parameters, DeviceError::too_many_launches);
  return parameters;
}

std::optional<Operand> SystemCalls::emit_launch_call(const Request& request) {
  if (request.is("cudaGetParameterBufferV2", "lrrrrrrr")) return begin_launch(request, request.arguments);
  if (request.is("cudaLaunchDeviceV2", "ll")) return remember(request.builtin("end_launch", request.arguments));

  const Operand zero = number(0);
  const Operand one = number(1);
  const auto copy = [&](std::uint64_t kernel, std::vector<Operand> rows) {
    const Operand parameters = begin_launch(request, {number(kernel), one, one, one, number(256), one, one, zero});
    rows.insert(rows.begin(), parameters);
    request.builtin("describe_copy", rows);
    return remember(request.builtin("end_launch", {parameters, request.arguments.back()}));
  };
  const auto wide = [&](const Operand& value) { return out_.compute(Type::u64, "cvt.u64.u32", {value}); };
  if (request.is("cudaMemcpyAsync", "lllrl"))
    return copy(copy_kernel, {request[0], zero, request[1], zero, request[2], one});
  if (request.is("cudaMemcpy2DAsync", "llllllrl"))
    return copy(copy_kernel, {request.arguments.begin(), request.arguments.begin() + 6});
  if (request.is("cudaMemsetAsync", "lrll"))
    return copy(memset_kernel, {request[0], zero, wide(request[1]), zero, request[2], one});
  if (request.is("cudaMemset2DAsync", "llrlll"))
    return copy(memset_kernel, {request[0], request[1], wide(request[2]), zero, request[3], request[4]});
  return std::nullopt;
}

/// Launches run one after another in the order in which they were made, which satisfies every stream and event.
std::optional<Operand> SystemCalls::emit_other_call(const Request& request) {
  if (request.is("cudaGetErrorName", "r") || request.is("cudaGetErrorString", "r"))
    return request.builtin("error_words", {request[0], number(request.name == "cudaGetErrorName")});
  if (request.is("cudaPeekAtLastError", "")) return last_error_;
  if (request.is("cudaGetLastError", "")) {
    Operand error = out_.compute(Type::u32, "mov.u32", {*last_error_});
    out_.emit("mov.u32", {*last_error_, number(DeviceError::none)});
    return error;
  }
  if (request.is("cudaEventCreateWithFlags", "lr")) {
    constexpr std::uint32_t disable_timing = 2;
    out_.emit("st.b64", {Operand::address(request[0], 0), request.builtin("new_handle", {})});
    const Operand flag = out_.compute(Type::b32, "and.b32", {request[1], number(disable_timing)});
    return error_if_null(out_.compute(Type::u64, "cvt.u64.u32", {flag}), DeviceError::invalid_value);
  }
  if (request.is("cudaStreamCreateWithFlags", "lr"))
    out_.emit("st.b64", {Operand::address(request[0], 0), request.builtin("new_handle", {})});
  else if (request.is("cudaGetDevice", "l") || request.is("cudaGetDeviceCount", "l"))
    out_.emit("st.b32", {Operand::address(request[0], 0), number(request.name == "cudaGetDeviceCount")});
  else if (request.is("cudaStreamWaitEvent", "llr"))
    request.builtin("note_wait", {});
  else if (!request.is("cudaStreamDestroy", "l") && !request.is("cudaEventDestroy", "l") &&
           !request.is("cudaEventRecord", "ll") && !request.is("cudaEventRecordWithFlags", "llr"))
    return std::nullopt;
  return number(DeviceError::none);
}

}  // namespace warpscope::ptx
