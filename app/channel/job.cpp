#include "channel/job.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/binary.hpp"

namespace warpscope::channel {

const KernelFacts* Job::kernel(std::string_view symbol) const {
  const auto found = std::ranges::find(kernels, symbol, &KernelFacts::symbol);
  return found != kernels.end() ? &*found : nullptr;
}

void write_job(const std::filesystem::path& folder, const Job& job) {
  write_file_atomically(folder / "job", [&](const ByteSink& sink) { BinaryWriter{sink}(job); }, false);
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
    if (!job_folder().empty()) BinaryReader{read_file(job_folder() / "job", 1 << 30)}(*read);
    return read;
  }();
  return given;
}

}  // namespace warpscope::channel
