#include "channel/job.hpp"

#include <cstdlib>

#include "base/files.hpp"
#include "channel/encoding.hpp"

namespace warpscope::channel {

const KernelFacts* Job::kernel(std::string_view symbol) const {
  const auto found = std::ranges::find(kernels, symbol, &KernelFacts::symbol);
  return found != kernels.end() ? &*found : nullptr;
}

void write_job(const std::filesystem::path& folder, const Job& job) {
  std::string bytes;
  encode(bytes, job);
  write_file_atomically(folder / "job", bytes, false);
}

// Neither is ever destroyed: a program's own destructors may still call CUDA.
const std::filesystem::path& job_folder() {
  const char* name = std::getenv(folder_variable);
  static const auto& folder = *new std::filesystem::path(name != nullptr ? name : "");
  return folder;
}

const Job& job() {
  static const Job& given = *[] {
    auto* read = new Job;
    const std::string bytes = job_folder().empty() ? "" : read_file(job_folder() / "job", 1 << 30);
    std::string_view rest = bytes;
    decode(rest, *read);
    return read;
  }();
  return given;
}

}  // namespace warpscope::channel
