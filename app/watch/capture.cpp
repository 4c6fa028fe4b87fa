#include "watch/capture.hpp"

#include <cstdlib>
#include <fstream>

#include "analysis/values.hpp"
#include "base/symbols.hpp"
#include "channel/capture_orders.hpp"
#include "channel/queued_kernel.hpp"
#include "watch/capture_memory.hpp"
#include "watch/capture_texture.hpp"

namespace warpscope::watch {
namespace {

/// What each attempt is charged beside its bytes, which bounds the number of files.
constexpr std::uint64_t attempt_bytes = 64 << 10;

std::string setting(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

class Capturer {
 public:
  /// Never destroyed, since a launch may come from a static object's destructor.
  static Capturer& only() {
    static Capturer& capturer = *new Capturer;
    return capturer;
  }

  bool has_orders() const { return !folder_.empty(); }

  /// Before a launch of this kernel or, with no symbol, of any.
  void take_stock(const std::string& symbol = {}) {
    const std::scoped_lock lock(mutex_);
    if (!wanted_.empty() || spent_bytes_ + attempt_bytes <= limit_for(!demangled_.contains(symbol)))
      belongings_ = std::make_shared<Belongings>(program());
  }

  /// What saves this launch when the device has come to it. Empty for one that is passed over.
  std::function<void()> consider(const channel::QueuedKernel& kernel) {
    const std::scoped_lock lock(mutex_);
    const auto [known, is_first] = demangled_.try_emplace(std::string(kernel.symbol));
    if (is_first) known->second = demangled(known->first);
    const std::string name = names_.next(known->second, kernel.device, kernel.thread, kernel.grid, kernel.block);
    const bool is_wanted = name == wanted_;
    const std::uint64_t limit_bytes = is_wanted ? buffer_limit_bytes() : limit_for(is_first);
    if (is_wanted) wanted_.clear();
    if (!belongings_ || (!is_wanted && spent_bytes_ + attempt_bytes > limit_bytes)) return {};
    spent_bytes_ += attempt_bytes;

    Capture capture{known->first, kernel.grid, kernel.block, kernel.shared_bytes};
    for (const auto& parameter : kernel.parameters) capture.parameters.emplace_back(parameter.begin(), parameter.end());
    return [=, this, belongings = belongings_] {
      std::atomic<std::uint64_t> own_bytes = 0;
      const std::string problem = save(capture, *belongings, name, is_wanted ? own_bytes : spent_bytes_, limit_bytes);
      if (is_wanted && !problem.empty())
        std::ofstream(folder_ / (name + channel::problem_extension)) << problem << '\n';
    };
  }

  /// Otherwise the runtime is NVIDIA's.
  bool is_told_of_kernels() const { return is_told_of_kernels_; }

 private:
  Capturer() {
    auto* const watch = from_runtime<decltype(__cudaWatchQueuedKernels)>("__cudaWatchQueuedKernels");
    is_told_of_kernels_ = watch != nullptr;
    if (watch != nullptr && has_orders())
      watch([](const channel::QueuedKernel& kernel) { return only().consider(kernel); });
  }

  /// A kernel that is launched again and again leaves room for those that come later.
  std::uint64_t limit_for(bool is_first) const { return is_first ? budget_bytes_ : budget_bytes_ / 2; }

  /// Returns what went wrong, if anything did.
  std::string save(Capture capture, const Belongings& belongings, const std::string& name,
                   std::atomic<std::uint64_t>& spent_bytes, std::uint64_t limit_bytes) const {
    is_inside = true;  // It is so already, but for the CPU runtime's own thread.
    try {
      if (!is_told_of_kernels_) require(cudaDeviceSynchronize());
      capture_memory(capture, belongings, spent_bytes, limit_bytes);
      write_capture(capture, folder_ / name, false);
      return {};
    } catch (const std::bad_alloc&) {
      return "there was not enough memory for a copy of what it reaches";
    } catch (const std::runtime_error& error) {
      return error.what();
    }
  }

  const std::filesystem::path folder_ = setting(channel::capture_folder_variable);
  const std::uint64_t budget_bytes_ = std::strtoull(setting(channel::capture_budget_variable).c_str(), nullptr, 10);
  bool is_told_of_kernels_ = false;
  std::atomic<std::uint64_t> spent_bytes_ = 0;

  std::mutex mutex_;
  std::string wanted_ = setting(channel::capture_wanted_variable);
  /// As of the last launch that may be captured.
  std::shared_ptr<const Belongings> belongings_;
  std::map<std::string, std::string> demangled_;
  channel::LaunchNames names_;
};

Dim3 shape_of(const dim3& size) { return {size.x, size.y, size.z}; }

}  // namespace

void capture_launch(const KernelLaunch& launch) {
  Capturer& capturer = Capturer::only();
  if (!capturer.has_orders()) return;
  capturer.take_stock(launch.kernel.symbol);
  if (capturer.is_told_of_kernels()) return;
  cudaStreamCaptureStatus recording = cudaStreamCaptureStatusNone;
  if (cudaStreamIsCapturing(launch.stream, &recording) != cudaSuccess || recording != cudaStreamCaptureStatusNone)
    return;

  channel::QueuedKernel kernel{launch.kernel.symbol, shape_of(launch.grid), shape_of(launch.block),
                               static_cast<std::uint32_t>(launch.shared_bytes)};
  for (std::size_t i = 0; i < launch.kernel.parameter_bytes.size(); ++i)
    kernel.parameters.emplace_back(static_cast<const std::byte*>(launch.arguments[i]),
                                   launch.kernel.parameter_bytes[i]);
  cudaGetDevice(&kernel.device);
  if (const std::function<void()> save = capturer.consider(kernel)) save();
}

void capture_graph_launch() { Capturer::only().take_stock(); }

}  // namespace warpscope::watch
