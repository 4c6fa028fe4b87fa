#include "runtime/code.hpp"

#include <unistd.h>

#include <cstdio>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/symbols.hpp"
#include "ptx/link.hpp"
#include "runtime/failure.hpp"

namespace warpscope::runtime {

Code::Code(const channel::Job& job) : job_(job), file_(ptx::parse(read_file(job.ptx_file, 1 << 30))) {}

std::shared_ptr<const Program> Code::program(const std::string& symbol) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<const Program>& program = programs_[symbol];
  if (program) return program;
  const channel::KernelFacts* facts = job_.kernel(symbol);
  try {
    return program = std::make_shared<Program>(
               Program{.kernel = ptx::lower_linked(file_, symbol, {job_.user_files.begin(), job_.user_files.end()}),
                       .machine = {.registers = facts != nullptr ? facts->registers : 0}});
  } catch (const InputError& error) {
    throw InputError("{}, {}", demangled(symbol), error.what());
  }
}

Function& Code::function(const void* host_function) {
  const auto found = functions.find(host_function);
  require(found != functions.end(), cudaErrorInvalidResourceHandle);
  return found->second;
}

void give_up(std::string_view reason) {
  std::fflush(stdout);
  fmt::print(stderr, "warpscope: the program cannot go on without a GPU: {}\n", reason);
  _exit(2);
}

}  // namespace warpscope::runtime
