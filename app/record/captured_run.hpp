#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "analysis/capture.hpp"
#include "base/files.hpp"
#include "record/user_program.hpp"

namespace warpscope::record {

/// What the launches of one run may take in temporary files. A kernel's second and later launches stop at half of it.
inline constexpr std::uint64_t capture_budget_bytes = std::uint64_t{256} << 20;

/// One run of a program, whose launches can be had with their arguments and memory. Without a GPU they are captured as
/// it runs. On a GPU that would distort the times, so they are captured by running it again when first asked for.
class CapturedRun {
 public:
  enum class Availability : std::uint8_t {
    captured,
    by_running_again,
    /// On a GPU, a graph or another kernel launched it.
    none
  };

  /// Runs it, as UserProgram::run does.
  CapturedRun(std::shared_ptr<const UserProgram> program, ProgramRun how, const std::stop_token& stop = {},
              std::uint64_t budget_bytes = capture_budget_bytes);

  const Recording& recording() const { return recording_; }
  bool was_stopped() const { return was_stopped_; }
  bool used_gpu() const { return program_->uses_gpu(); }
  /// The trace's operations that are kernels.
  const std::vector<std::uint32_t>& launches() const { return launches_; }
  Availability availability(std::uint32_t operation) const;

  /// Returns as soon as the launch is captured. A program that was run again for it goes on to its end, so that the
  /// files that it writes are whole, unless the first run was stopped too. One thread at a time may call this.
  /// Throws InputError or Cancelled.
  std::shared_ptr<const Capture> capture(std::uint32_t operation, const std::stop_token& stop = {});
  bool is_running_again() const { return running_again_; }
  void stop_running_again();

 private:
  ProgramRun with_orders(std::uint64_t budget_bytes, const std::string& wanted) const;
  void name_launches();
  void run_again(const std::string& wanted);
  /// Empty for a launch that cannot be captured.
  std::string name_of(std::uint32_t operation) const;

  std::shared_ptr<const UserProgram> program_;
  ProgramRun how_;
  TemporaryFolder folder_;
  /// What no run has been given yet.
  std::uint64_t budget_bytes_;
  Recording recording_;
  bool was_stopped_ = false;
  std::vector<std::uint32_t> launches_;
  std::vector<std::string> names_;
  std::string last_wanted_;

  std::atomic<bool> running_again_ = false;
  std::string again_problem_;
  std::mutex again_mutex_;
  std::jthread again_;
};

}  // namespace warpscope::record
