#include "watch/checks.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <ranges>
#include <utility>

#include "base/symbols.hpp"

namespace warpscope::watch {
namespace {

using channel::HostMistake;

constexpr std::size_t max_findings = 1000;

/// The last failure of this thread that the program has not asked for, or 0.
thread_local std::uint32_t untaken_failure = 0;
/// This thread's call is about to fail for a reason that has been reported.
thread_local bool failure_is_explained = false;

std::uint32_t report_at(const channel::Stack& stack, HostMistake kind, std::string message,
                        std::string_view call = {}) {
  static auto& numbers = *new std::map<std::pair<channel::Stack, HostMistake>, std::uint32_t>;
  if (numbers.size() == max_findings) return 0;
  const auto [known, is_new] = numbers.try_emplace({stack, kind}, numbers.size() + 1);
  if (is_new) channel::append(channel::HostFinding{kind, stack, std::move(message), std::string(call), known->second});
  return known->second;
}

/// Unregistered for ordinary host memory.
cudaMemoryType type_of(const void* pointer) {
  if (const Allocation* known = program().allocation_at(address_of(pointer)))
    return known->kind == MemoryKind::device ? cudaMemoryTypeDevice : cudaMemoryTypeHost;
  cudaPointerAttributes facts{};
  return cudaPointerGetAttributes(&facts, pointer) == cudaSuccess ? facts.type : cudaMemoryTypeManaged;
}

bool is_known_device_memory(const void* pointer) {
  const Allocation* known = program().allocation_at(address_of(pointer));
  return known != nullptr && known->kind == MemoryKind::device;
}

void report_bad_copy(std::string message) {
  report(HostMistake::bad_copy, std::move(message));
  failure_is_explained = true;
}

bool overruns(std::string_view call, std::string_view verb, Reach reach) {
  const Allocation* allocation = program().allocation_at(address_of(reach.pointer));
  if (allocation == nullptr) return false;
  const std::uint64_t offset = address_of(reach.pointer) - allocation->address;
  if (reach.bytes <= allocation->bytes - offset) return false;
  report_bad_copy(fmt::format(
      "{} {} {} bytes{} of an allocation that has only {}. Sizes are in bytes, and pointers step by elements.", call,
      verb, reach.bytes, offset > 0 ? fmt::format(" from byte {}", offset) : "", allocation->bytes));
  return true;
}

/// The kernel finds out whether a path can be read without our touching it.
bool is_readable(const void* pointer) {
  return access(static_cast<const char*>(pointer), F_OK) == 0 || errno != EFAULT;
}

bool find_device_pointer(const channel::MemoryFault& fault) {
  if (is_known_device_memory(reinterpret_cast<const void*>(fault.address)))
    report_at(fault.stack, HostMistake::device_pointer,
              fmt::format("Host code {} device memory, which only kernels and copies can reach. Use cudaMemcpy, or "
                          "allocate with cudaMallocManaged.",
                          fault.is_write ? "writes" : "reads"));
  return false;
}

const pid_t first_process = getpid();

/// After the program's own destructors. A child made by fork cannot free what it inherits.
[[gnu::destructor]] void find_leaks() {
  const std::unique_lock lock(program().mutex, std::try_to_lock);
  if (!lock || getpid() != first_process) return;
  std::map<channel::Stack, channel::Leak> leaks;
  for (const auto& [address, allocation] : program().allocations) {
    if (allocation.kind == MemoryKind::registered) continue;
    channel::Leak& leak = leaks[allocation.made_at];
    leak = {allocation.made_at, leak.count + 1, leak.bytes + allocation.bytes, allocation.kind == MemoryKind::pinned};
  }
  for (const channel::Leak& leak : leaks | std::views::values | std::views::take(max_findings)) channel::append(leak);
}

}  // namespace

std::uint32_t report(HostMistake kind, std::string message, std::string_view call) {
  return report_at(channel::current_stack(), kind, std::move(message), call);
}

void note_failure(std::string_view call, cudaError_t error) {
  // A kernel's fault fails every later call; the first speaks for all.
  static cudaError_t sticky = cudaSuccess;
  const bool is_sticky = error == cudaErrorIllegalAddress || error == cudaErrorLaunchTimeout ||
                         (error >= cudaErrorAssert && error <= cudaErrorLaunchFailure &&
                          error != cudaErrorHostMemoryAlreadyRegistered && error != cudaErrorHostMemoryNotRegistered);
  const bool is_explained = std::exchange(failure_is_explained, false);
  if (is_sticky ? std::exchange(sticky, error) == error : is_explained && error == cudaErrorInvalidValue) return;
  const std::string what = fmt::format("{} ({})", cudaGetErrorName(error), cudaGetErrorString(error));
  untaken_failure = report(
      HostMistake::unchecked_error,
      call == "__cudaLaunchKernel" && !is_sticky
          ? fmt::format("This launch fails with {}, so the kernel never runs. Check cudaGetLastError() after it.", what)
          : fmt::format("{} returns {}{}, and nothing checks it.", call == "__cudaLaunchKernel" ? "This launch" : call,
                        what, is_sticky ? " from an earlier kernel" : ""),
      call);
}

void note_error_taken() {
  if (const std::uint32_t number = std::exchange(untaken_failure, 0); number != 0) {
    static auto& taken = *new std::set<std::uint32_t>;
    if (taken.insert(number).second) channel::append(channel::ErrorTaken{number});
  }
}

void check_copy(std::string_view call, Reach to, Reach from, cudaMemcpyKind kind) {
  failure_is_explained = false;
  if (to.bytes == 0 || kind > cudaMemcpyDefault) return;
  const bool to_device = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
  const bool from_device = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
  const auto is_wrong = [&](const void* pointer, bool should_be_on_device) {
    return should_be_on_device && type_of(pointer) == cudaMemoryTypeUnregistered;
  };
  const bool is_reversed = to_device != from_device && is_known_device_memory(to_device ? from.pointer : to.pointer) &&
                           !is_known_device_memory(to_device ? to.pointer : from.pointer);
  if (is_reversed)
    report_bad_copy(fmt::format(
        "{} says {}, but its {} is the device memory. The destination comes first: swap the pointers or the direction.",
        call, to_device ? "cudaMemcpyHostToDevice" : "cudaMemcpyDeviceToHost", to_device ? "source" : "destination"));
  else if (const bool bad_target = is_wrong(to.pointer, to_device); bad_target || is_wrong(from.pointer, from_device))
    report_bad_copy(fmt::format(
        "{}'s direction says that its {} is on the device, but that pointer is host memory, freed or never allocated.",
        call, bad_target ? "destination" : "source"));
  else if (!overruns(call, "writes", to))
    overruns(call, "reads", from);
}

void check_memset(std::string_view call, Reach to) {
  failure_is_explained = false;
  overruns(call, "writes", to);
}

void check_symbol_copy(std::string_view call, const void* symbol, std::uint64_t end) {
  failure_is_explained = false;
  for (const Variable& variable : program().variables)
    if (variable.handle == symbol && end > variable.bytes)
      report_bad_copy(fmt::format("{} reaches byte {} of {}, which has only {}.", call, end, demangled(variable.symbol),
                                  variable.bytes));
}

void check_arguments(const KernelLaunch& launch) {
  // Programs are linked so that all of their memory lies in this range, where no size or count does.
  constexpr std::uint64_t lowest = std::uint64_t{1} << 40, highest = std::uint64_t{1} << 47;
  static auto& judged = *new std::set<std::pair<const void*, const void*>>;
  for (std::size_t i = 0; i < launch.kernel.parameter_bytes.size(); ++i) {
    const void* pointer = nullptr;
    if (launch.kernel.parameter_bytes[i] == sizeof pointer)
      std::memcpy(static_cast<void*>(&pointer), launch.arguments[i], sizeof pointer);
    if (address_of(pointer) < lowest || address_of(pointer) >= highest ||
        program().allocation_at(address_of(pointer)) != nullptr)
      continue;
    if (judged.size() < max_findings && judged.emplace(&launch.kernel, pointer).second &&
        type_of(pointer) == cudaMemoryTypeUnregistered && is_readable(pointer))
      report(HostMistake::host_pointer, fmt::format("Argument {} of {} points to ordinary host memory, which most GPUs "
                                                    "cannot reach. Pass memory from cudaMalloc or cudaMallocManaged.",
                                                    i + 1, demangled(launch.kernel.symbol)));
  }
}

void watch_allocations() { channel::on_memory_fault(find_device_pointer); }

}  // namespace warpscope::watch
