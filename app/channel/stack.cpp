#include "channel/stack.hpp"

#include <execinfo.h>
#include <link.h>
#include <ucontext.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <mutex>
#include <span>

namespace warpscope::channel {
namespace {

struct Executable {
  std::uint64_t base = 0;
  std::uint64_t bytes = 0;
};

Executable find_executable() {
  Executable found;
  const auto take_first = [](dl_phdr_info* object, std::size_t, void* out) {
    auto& [base, bytes] = *static_cast<Executable*>(out);
    base = object->dlpi_addr;
    for (const ElfW(Phdr) & segment : std::span(object->dlpi_phdr, object->dlpi_phnum))
      bytes = std::max(bytes, segment.p_vaddr + segment.p_memsz);
    return 1;
  };
  dl_iterate_phdr(take_first, &found);
  return found;
}

Stack stack_at(std::uint64_t faulting_instruction) {
  static const Executable executable = find_executable();
  std::array<void*, 48> frames{};
  Stack stack{};
  std::size_t kept = 0;
  for (void* frame : std::span(frames.data(), backtrace(frames.data(), frames.size()))) {
    const auto address = reinterpret_cast<std::uint64_t>(frame);
    // A return address is just past its call, which may be on another line.
    const std::uint64_t offset = address - executable.base - (address != faulting_instruction);
    if (offset < executable.bytes && kept < stack.size()) stack[kept++] = offset;
  }
  return stack;
}

bool (*mend_fault)(const MemoryFault&);
struct sigaction previous;

void handle(int number, siginfo_t* signal, void* context) {
  constexpr unsigned write_bit = 2;
  const int saved = errno;
  const greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  const bool is_mended =
      signal->si_code > 0 && mend_fault({reinterpret_cast<std::uint64_t>(signal->si_addr),
                                         (registers[REG_ERR] & write_bit) != 0, stack_at(registers[REG_RIP])});
  errno = saved;
  if (is_mended) return;
  if ((previous.sa_flags & SA_SIGINFO) != 0) return previous.sa_sigaction(number, signal, context);
  if (previous.sa_handler != SIG_DFL && previous.sa_handler != SIG_IGN) return previous.sa_handler(number);
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

Stack current_stack() { return stack_at(0); }

void on_memory_fault(bool (*mend)(const MemoryFault&)) {
  static std::once_flag once;
  std::call_once(once, [&] {
    current_stack();  // Its first use loads a library, which a handler must not do.
    mend_fault = mend;
    struct sigaction action{};
    action.sa_sigaction = handle;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGSEGV, &action, &previous);
  });
}

}  // namespace warpscope::channel
