#include "watch/capture.hpp"

#include <cstdlib>
#include <cstring>
#include <span>

#include "analysis/values.hpp"
#include "base/files.hpp"
#include "base/symbols.hpp"
#include "watch/capture_orders.hpp"
#include "watch/capture_texture.hpp"

namespace warpscope::watch {
namespace {

/// What each attempt is charged beside its bytes, which bounds the number of files and of waits for the device.
constexpr std::uint64_t attempt_bytes = 64 << 10;

std::string setting(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

Dim3 shape_of(const dim3& size) { return {size.x, size.y, size.z}; }

/// Gathers what a launch can reach. With no types at hand, any word that points into an allocation counts as a pointer
/// and any that equals a handle as that handle. A mistake costs only room.
class Gatherer {
 public:
  /// What is copied is added to `spent_bytes`. It stops with an InputError before that would pass the limit.
  Gatherer(std::uint64_t& spent_bytes, std::uint64_t limit_bytes)
      : spent_bytes_(spent_bytes), limit_bytes_(limit_bytes) {
    const std::scoped_lock lock(program().mutex);
    for (const auto& [address, allocation] : program().allocations) unreached_[address] = allocation.bytes;
    variables_ = program().variables;
    textures_ = program().textures;
    surfaces_ = program().surfaces;
  }

  Capture gather(const KernelLaunch& launch) && {
    require(cudaDeviceSynchronize());
    capture_ = {launch.kernel.symbol, shape_of(launch.grid), shape_of(launch.block),
                static_cast<std::uint32_t>(launch.shared_bytes)};
    for (const Variable& variable : variables_) add_variable(variable);
    for (std::size_t i = 0; i < launch.kernel.parameter_bytes.size(); ++i) {
      const auto* first = static_cast<const std::byte*>(launch.arguments[i]);
      follow(capture_.parameters.emplace_back(first, first + launch.kernel.parameter_bytes[i]));
    }
    for (std::size_t i = 0; i < capture_.memory.size(); ++i) {
      const Bytes& bytes = *capture_.memory[i].contents;
      follow(std::span(bytes).subspan(std::min(-capture_.memory[i].address % sizeof(void*), bytes.size())));
    }
    return std::move(capture_);
  }

 private:
  std::shared_ptr<Bytes> reserve(std::uint64_t bytes) {
    if (spent_bytes_ + bytes > limit_bytes_)
      throw InputError("it reaches more than {} MiB, which is the limit here", limit_bytes_ >> 20);
    spent_bytes_ += bytes;
    return std::make_shared<Bytes>(bytes);
  }

  void add_memory(const std::string& symbol, std::uint64_t address, std::uint64_t bytes) {
    unreached_.erase(address);
    if (bytes == 0) return;
    const std::shared_ptr<Bytes> contents = reserve(bytes);
    require(cudaMemcpy(contents->data(), reinterpret_cast<const void*>(address), bytes, cudaMemcpyDefault));
    capture_.memory.push_back({symbol, address, contents});
  }

  void add_variable(const Variable& variable) {
    void* address = variable.is_managed ? *static_cast<void* const*>(variable.handle) : nullptr;
    if (!variable.is_managed) require(cudaGetSymbolAddress(&address, variable.handle));
    if (address != nullptr) add_memory(variable.symbol, address_of(address), variable.bytes);
  }

  void add_texture(std::uint64_t handle, bool is_surface) {
    if (auto texture = capture_texture(handle, is_surface, [&](std::uint64_t bytes) { return reserve(bytes); })) {
      capture_.textures.push_back(std::move(*texture));
    } else {
      capture_.notes.emplace_back(
          "A mipmapped, cubemap or compressed texture could not be captured, so its handle is null.");
    }
  }

  void follow(std::span<const std::byte> bytes) {
    for (std::uint64_t word = 0; bytes.size() >= sizeof word; bytes = bytes.subspan(sizeof word)) {
      std::memcpy(&word, bytes.data(), sizeof word);
      if (word == 0) continue;
      if (textures_.erase(word) > 0) add_texture(word, false);
      if (surfaces_.erase(word) > 0) add_texture(word, true);
      // One past an allocation's end may be the next one's start, and either may be meant.
      for (auto next = unreached_.upper_bound(word); next != unreached_.begin(); next = unreached_.upper_bound(word)) {
        const auto [address, size] = *std::prev(next);
        if (word - address > size) break;
        add_memory("", address, size);
      }
    }
  }

  std::uint64_t& spent_bytes_;
  std::uint64_t limit_bytes_;
  /// Sizes by address.
  std::map<std::uint64_t, std::uint64_t> unreached_;
  std::vector<Variable> variables_;
  std::set<cudaTextureObject_t> textures_;
  std::set<cudaSurfaceObject_t> surfaces_;
  Capture capture_;
};

class Capturer {
 public:
  bool has_orders() const { return !folder_.empty(); }

  void consider(const KernelLaunch& launch) {
    const std::scoped_lock lock(mutex_);
    int device = 0;
    cudaGetDevice(&device);
    const auto [kernel, is_first] = demangled_.try_emplace(&launch.kernel);
    if (is_first) kernel->second = demangled(launch.kernel.symbol);
    const std::string name = names_.next(kernel->second, device, shape_of(launch.grid), shape_of(launch.block));
    if (name == wanted_) {
      std::uint64_t own_bytes = 0;
      const std::string problem = save(launch, name, own_bytes, buffer_limit_bytes());
      if (!problem.empty()) write_file_atomically(folder_ / (name + problem_extension), problem, false);
      return;
    }
    // A kernel that is launched again and again leaves room for those that come later.
    const std::uint64_t limit_bytes = is_first ? budget_bytes_ : budget_bytes_ / 2;
    if (spent_bytes_ + attempt_bytes <= limit_bytes) save(launch, name, spent_bytes_ += attempt_bytes, limit_bytes);
  }

 private:
  /// Returns what went wrong, if anything did.
  std::string save(const KernelLaunch& launch, const std::string& name, std::uint64_t& spent_bytes,
                   std::uint64_t limit_bytes) const {
    try {
      write_capture(Gatherer(spent_bytes, limit_bytes).gather(launch), folder_ / name, false);
      return {};
    } catch (const std::bad_alloc&) {
      return "there was not enough memory for a copy of what it reaches";
    } catch (const InputError& error) {
      return error.what();
    }
  }

  std::filesystem::path folder_ = setting(capture_folder_variable);
  std::string wanted_ = setting(capture_wanted_variable);
  std::uint64_t budget_bytes_ = std::strtoull(setting(capture_budget_variable).c_str(), nullptr, 10);

  std::mutex mutex_;
  std::uint64_t spent_bytes_ = 0;
  std::map<const channel::KernelFacts*, std::string> demangled_;
  LaunchNames names_;
};

}  // namespace

void capture_launch(const KernelLaunch& launch) {
  static Capturer& capturer = *new Capturer;  // A launch may come from a static object's destructor.
  try {
    if (capturer.has_orders()) capturer.consider(launch);
  } catch (const InputError&) {
    return;  // The disk is full. The program goes on as if nobody watched.
  }
}

}  // namespace warpscope::watch
