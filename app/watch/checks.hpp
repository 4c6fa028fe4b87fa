#pragma once

#include <string_view>

#include "channel/journal.hpp"
#include "watch/program.hpp"

/// Each is called with Program::mutex held.
namespace warpscope::watch {

/// Reports a mistake where the program now is, once for each place. Returns its number.
std::uint32_t report(channel::HostMistake kind, std::string message, std::string_view call = {});

/// After a call that failed, and after one that handed the program its last error.
void note_failure(std::string_view call, cudaError_t error);
void note_error_taken();

/// One side of a copy: its first byte, and how far its last is from that.
struct Reach {
  const void* pointer = nullptr;
  std::uint64_t bytes = 0;
};

/// Before the call.
void check_copy(std::string_view call, Reach to, Reach from, cudaMemcpyKind kind);
void check_memset(std::string_view call, Reach to);
void check_symbol_copy(std::string_view call, const void* symbol, std::uint64_t end);
void check_arguments(const KernelLaunch& launch);

/// Once memory has been allocated: finds host code that uses device memory, and at exit, leaks.
void watch_allocations();

}  // namespace warpscope::watch
