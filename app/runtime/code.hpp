#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "analysis/program.hpp"
#include "channel/job.hpp"

namespace warpscope::runtime {

/// A kernel as the program has set it up.
struct Function {
  std::string symbol;
  std::optional<std::uint32_t> max_dynamic_shared_bytes;
  int carveout = -1;
};

/// The program's device code, and the host addresses by which it names kernels and variables.
class Code {
 public:
  explicit Code(const channel::Job& job);

  const ptx::File& file() const { return file_; }
  /// Lowered on first use, from any thread. Throws InputError for what the engine does not run.
  std::shared_ptr<const Program> program(const std::string& symbol);

  /// Throws Failure.
  Function& function(const void* host_function);

  std::map<const void*, Function> functions;
  std::map<const void*, std::string> variables;

 private:
  const channel::Job& job_;
  ptx::File file_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const Program>> programs_;
};

/// For what the program cannot go on without: says why on standard error, and exits with the status of bad input.
[[noreturn]] void give_up(std::string_view reason);

}  // namespace warpscope::runtime
