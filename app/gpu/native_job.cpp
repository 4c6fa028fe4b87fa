#include <cstring>
#include <type_traits>

#include "base/error.hpp"
#include "base/files.hpp"
#include "gpu/native_kernel.hpp"

namespace warpscope::gpu {
namespace {

constexpr std::uint64_t any_size = ~0ULL;

template <typename T>
concept Plain = std::is_trivially_copyable_v<T>;

/// The same build writes and reads a job, within moments, so its format is just the bytes.
struct Writer {
  std::string bytes;

  void operator()(const Plain auto& value) { bytes.append(reinterpret_cast<const char*>(&value), sizeof value); }
  void operator()(const auto& items) {
    (*this)(items.size());
    bytes.append(reinterpret_cast<const char*>(items.data()), std::span(items).size_bytes());
  }
  void operator()(const std::shared_ptr<const Bytes>& contents) { (*this)(*contents); }
  void count(const auto& items) { (*this)(items.size()); }
};

struct Reader {
  std::string_view rest;

  void take(void* to, std::size_t bytes) {
    if (bytes > rest.size()) throw InputError("the job is cut short");
    if (bytes > 0) std::memcpy(to, rest.data(), bytes);
    rest.remove_prefix(bytes);
  }
  void operator()(Plain auto& value) { take(&value, sizeof value); }
  void operator()(auto& items) {
    count(items);
    take(items.data(), std::span(items).size_bytes());
  }
  void operator()(std::shared_ptr<const Bytes>& contents) {
    Bytes bytes;
    (*this)(bytes);
    contents = std::make_shared<Bytes>(std::move(bytes));
  }
  void count(auto& items) {
    std::size_t size = 0;
    (*this)(size);
    items.resize(std::min(size, rest.size()));
  }
};

void transfer(auto& job, auto& io) {
  const auto all = [&](auto&... fields) { (io(fields), ...); };
  auto& launch = job.launch;
  all(job.cubin, job.symbol, job.parameters, job.is_cooperative, launch.grid, launch.block, launch.dynamic_shared_bytes,
      launch.parameters);
  io.count(launch.buffers);
  for (auto& buffer : launch.buffers) io(buffer.contents);
  io.count(launch.variables);
  for (auto& variable : launch.variables) all(variable.symbol, variable.contents);
}

}  // namespace

NativeJob NativeJob::of(const Program& program, const Launch& launch, const Gpu& gpu, const Assembler& assemble,
                        const std::stop_token& stop) {
  return {assemble(*program.ptx_text, gpu.limits.architecture, 0, stop), program.kernel.symbol,
          program.kernel.parameters, syncs_grid(program.kernel), launch};
}

void NativeJob::save(const std::filesystem::path& folder) const {
  Writer writer;
  transfer(*this, writer);
  write_file_atomically(folder / "job", writer.bytes);
}

NativeJob NativeJob::load(const std::filesystem::path& folder) {
  const std::string bytes = read_file(folder / "job", any_size);
  Reader reader{bytes};
  NativeJob job;
  transfer(job, reader);
  return job;
}

}  // namespace warpscope::gpu
