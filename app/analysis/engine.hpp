#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>

#include "analysis/launch.hpp"
#include "analysis/profile.hpp"
#include "analysis/program.hpp"

namespace warpscope {

/// Where a run leaves the buffer on show. It is used only from the thread that calls Engine::run.
class Canvas {
 public:
  /// Three arrays, each with an entry for every element of the buffer. `values` is the buffer itself. `writers` holds
  /// a uint32: 0 for nobody, else 1 + block number * threads per block + thread number (modulo 2^32) of the last
  /// writer. `touches` holds a uint32: the number of writes, or of reads (RunOptions::count_reads).
  template <typename T>
  struct Planes {
    T values{};
    T writers{};
    T touches{};
  };

  virtual ~Canvas() = default;

  /// Device pointers to planes of these sizes in bytes, for the GPU engine to fill in place until `unmap`.
  /// Nothing where CUDA cannot reach this canvas; the engine then calls `upload`.
  virtual std::optional<Planes<void*>> map(const Planes<std::size_t>& bytes) = 0;
  virtual void unmap() noexcept = 0;
  virtual void upload(const Planes<std::span<const std::byte>>& planes) = 0;
};

struct RunOptions {
  /// Where to leave buffer number `shown`. Without a canvas no writer map is kept.
  Canvas* canvas = nullptr;
  std::uint32_t shown = 0;
  bool count_reads = false;

  /// The block whose steps are logged.
  std::optional<std::uint64_t> selected_block;
  /// Run that block alone, for a first answer while a large launch is still to come.
  bool only_selected_block = false;

  /// A block may execute this many warp instructions, shared evenly among its warps.
  std::uint64_t step_limit = std::uint64_t{1} << 26;
  /// Set from 0 to 1 as blocks finish.
  std::atomic<float>* progress = nullptr;

  /// Set for a grid that the device launched. It starts from memory and the picture as the last run left them, and
  /// this is its entry in Canvas::Planes::writers: that of the thread of the first grid from which it descends.
  std::optional<std::uint32_t> ancestor;
};

/// Runs launches, one at a time. Every run without an ancestor starts from the launch's pristine buffers, and no kernel
/// can harm the process or a later run.
class Engine {
 public:
  virtual ~Engine() = default;

  /// Throws Cancelled soon after `stop` is triggered, and InputError for what this engine cannot run.
  virtual Profile run(const std::shared_ptr<const Program>& program, const Launch& launch, const RunOptions& options,
                      std::stop_token stop) = 0;

  /// Part of a buffer as the last run left it.
  virtual void read(std::uint32_t buffer, std::uint64_t offset, std::span<std::byte> out) = 0;

  /// A grid that can launch others, or has an ancestor, keeps its picture for the next. This hands it over.
  virtual void present(Canvas& /*canvas*/) {}
};

}  // namespace warpscope
