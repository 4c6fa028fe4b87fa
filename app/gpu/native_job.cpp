#include "base/binary.hpp"
#include "base/bytes.hpp"
#include "base/files.hpp"
#include "gpu/native_kernel.hpp"
#include "ptx/address_space.hpp"

namespace warpscope::gpu {
namespace {

constexpr std::uint64_t any_size = ~0ULL;

/// The same build writes and reads a job, within moments, so it needs no version.
void transfer(auto& job, auto& io) {
  const auto all = [&](auto&... fields) { (io(fields), ...); };
  auto& launch = job.launch;
  all(job.cubin, job.symbol, job.parameters, job.is_cooperative, launch.grid, launch.block, launch.dynamic_shared_bytes,
      launch.parameters, job.pointers, job.device_variables);
  io.count(launch.buffers);
  for (auto& buffer : launch.buffers) io(buffer.contents);
  io.count(launch.variables);
  for (auto& variable : launch.variables) all(variable.symbol, variable.contents);
}

}  // namespace

NativeJob NativeJob::of(const Program& program, const Launch& launch, std::vector<Pointer> pointers, const Gpu& gpu,
                        const Assembler& assemble, const std::stop_token& stop) {
  std::erase_if(pointers, [&](const Pointer& pointer) {
    const Bytes& holder = pointer.holder == 0 ? launch.parameters : launch.variables[pointer.holder - 1].contents;
    return ptx::region_of(value_at(holder, pointer.offset)) - ptx::first_buffer_region >= launch.buffers.size();
  });
  NativeJob job{assemble(*program.ptx_text, gpu.limits.architecture, 0, stop),
                program.kernel.symbol,
                program.kernel.parameters,
                syncs_grid(program.kernel),
                launch,
                std::move(pointers)};
  for (const ptx::Variable& variable : program.kernel.variables)
    if (variable.space == ptx::Space::global) job.device_variables.push_back(variable.name);
  return job;
}

void NativeJob::save(const std::filesystem::path& folder) const {
  write_file_atomically(folder / "job", [&](const ByteSink& sink) {
    BinaryWriter writer{sink};
    transfer(*this, writer);
  });
}

NativeJob NativeJob::load(const std::filesystem::path& folder) {
  const std::string bytes = read_file(folder / "job", any_size);
  BinaryReader reader{bytes};
  NativeJob job;
  transfer(job, reader);
  return job;
}

}  // namespace warpscope::gpu
