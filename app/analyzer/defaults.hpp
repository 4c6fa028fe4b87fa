#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/device.hpp"
#include "analysis/profile.hpp"
#include "analyzer/arguments.hpp"
#include "analyzer/textures.hpp"

namespace warpscope {

/// Fills in what a launch request leaves out, so that a typical kernel runs cleanly: sizes follow the grid, or the
/// grid follows sizes, and buffers follow both. A run can then show that a guess was too small.
class Defaults {
 public:
  Defaults(const Module& module, const ptx::Kernel& kernel, const std::vector<Slot>& slots, const DeviceLimits& device,
           const LaunchRequest& request, Binder& binder);

  /// The choices of block, likeliest first. There is one if the request states it.
  const std::vector<Dim3>& blocks() const { return blocks_; }

  LaunchRequest complete(const Dim3& block) const;
  /// The names of what `complete` fills in.
  std::vector<std::string> defaulted() const;

  /// Enlarges each guessed buffer, and guessed shared memory, that the run went past the end of. Returns whether any.
  bool grow(LaunchRequest& stated, const Launch& launch, const Profile& profile) const;

 private:
  /// How many of x, y and z the kernel's own code reads.
  struct Ranks {
    unsigned block = 1;
    unsigned grid = 1;
    /// Otherwise it is written for a single block.
    bool knows_its_block = false;
  };

  static Ranks ranks_of(const Module& module, const ptx::Kernel& kernel);
  void choose_blocks();
  bool is_open(const Slot& slot) const;
  Dim3 data_extent(const Dim3& block) const;
  std::string scalar_for(const Slot& slot, const Dim3& extent) const;
  std::uint32_t shared_bytes_for(const Dim3& block) const;

  const Module& module_;
  const ptx::Kernel& kernel_;
  const std::vector<Slot>& slots_;
  const DeviceLimits& device_;
  const LaunchRequest& request_;
  Ranks ranks_;
  /// How many dimensions the data seems to have.
  unsigned rank_ = 1;
  /// What the request's own numbers and buffers say about the data; 0 where nothing.
  Dim3 given_{0, 0, 0};
  ArgumentValues textures_;
  std::vector<Dim3> blocks_;
  /// The shape of a two-dimensional shared array, which a shorter block may cover in turns.
  std::optional<Dim3> tile_;
};

}  // namespace warpscope
