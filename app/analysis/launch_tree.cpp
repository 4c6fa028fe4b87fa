#include "analysis/launch_tree.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "analysis/check_launch.hpp"
#include "analysis/launch_queue.hpp"
#include "analysis/values.hpp"
#include "base/bytes.hpp"
#include "base/containers.hpp"
#include "base/error.hpp"
#include "base/symbols.hpp"
#include "ptx/address_space.hpp"
#include "ptx/builtins.hpp"
#include "ptx/link.hpp"

namespace warpscope {
namespace {

constexpr std::uint64_t steps_per_launch = 1024;
constexpr std::size_t max_output_bytes = 16 << 20;
/// The default of cudaLimitDevRuntimePendingLaunchCount.
constexpr std::size_t usual_pending_launches = 2048;

std::shared_ptr<const Program> copier() {
  auto program = std::make_shared<Program>(Program{.kernel = ptx::lower(ptx::builtin_library(), "copy_rows", {})});
  program->kernel.ptx_version = "9.0";  // The user's toolkit may be older than the one that compiled the builtins.
  return program;
}

/// A launch that waits for its turn.
struct Pending {
  DeviceLaunch asked;
  std::uint32_t parent = 0;
  std::uint32_t depth = 0;
  const ptx::Kernel* parent_kernel = nullptr;
  /// Its ancestor in the first grid.
  std::uint64_t first_block = 0;
  std::uint32_t first_thread = 0;
};

struct Child {
  std::string name;
  std::shared_ptr<const Program> program;
};

/// A pointer into the launching thread's local or shared memory, which another grid cannot reach.
void check_pointers(const Pending& pending, const ptx::Kernel& kernel) {
  for (std::size_t i = 0; i < kernel.parameters.size(); ++i) {
    const auto [offset, bytes] = kernel.parameters[i];
    const std::uint64_t value = bytes == sizeof(void*) ? value_at(pending.asked.parameters, offset) : 0;
    const auto low = static_cast<std::uint32_t>(value);
    const bool is_local =
        value - low == ptx::window_of(ptx::local_region) && low - ptx::local_base < pending.parent_kernel->local_bytes;
    const bool is_shared = value - low == ptx::window_of(ptx::shared_region) &&
                           ptx::shared_array_of(low) < pending.parent_kernel->shared_arrays.size();
    if (is_local || is_shared)
      throw InputError("argument {} points into the parent's {} memory, which no other grid can use", i + 1,
                       is_local ? "local" : "shared");
  }
}

class TreeRunner {
 public:
  TreeRunner(Engine& engine, const Launch& launch, const RunOptions& options, const ChildKernels& children,
             Profile& whole, const std::stop_token& stop)
      : engine_(engine),
        first_launch_(launch),
        launch_(launch),
        options_{.canvas = options.canvas,
                 .shown = options.shown,
                 .count_reads = options.count_reads,
                 .step_limit = options.step_limit},
        children_(children),
        whole_(whole),
        stop_(stop) {}

  LaunchTree run(const ptx::Kernel& first) {
    list({.name = parse_symbol(first.symbol).name,
          .grid = launch_.grid,
          .block = launch_.block,
          .shared_bytes = launch_.dynamic_shared_bytes},
         whole_);
    for (const Finding& finding : whole_.findings) reported_.emplace(finding.kind, finding.source);
    enqueue(std::exchange(whole_.launch_queue, {}), first, nullptr);
    while (!pending_.empty() && whole_.complete) {
      throw_if_cancelled(stop_);
      const Pending next = std::move(pending_.back());
      pending_.pop_back();
      run_child(next);
    }
    if (tree_.count > tree_.launches.size())
      whole_.notes.push_back(fmt::format("Only the first {} launches are listed.", tree_.launches.size()));
    return std::move(tree_);
  }

 private:
  void list(TreeLaunch launch, const Profile& profile) {
    launch.errors +=
        static_cast<std::uint32_t>(std::ranges::count(profile.findings, Severity::error, &Finding::severity));
    launch.warps = profile.warps;
    launch.totals = profile.totals();
    ++tree_.count;
    tree_.depth = std::max(tree_.depth, launch.depth);
    tree_.warps += launch.warps;
    tree_.totals += launch.totals;
    if (tree_.launches.size() < LaunchTree::max_listed) tree_.launches.push_back(std::move(launch));
  }

  /// One finding for each kind and line speaks for the whole tree.
  void report(const Pending& pending, Finding finding) {
    if (!reported_.emplace(finding.kind, finding.source).second) return;
    finding.block = pending.first_block;
    finding.thread = pending.first_thread;
    finding.instruction.reset();
    if (finding.space != ptx::Space::global) {  // Such an address would name an array of the first kernel.
      finding.space = ptx::Space::generic;
      finding.address = 0;
    }
    whole_.findings.push_back(std::move(finding));
  }

  /// Takes the launches of the grid that was listed last.
  void enqueue(const Bytes& queue, const ptx::Kernel& kernel, const Pending* parent) {
    AskedLaunches asked = asked_launches(queue);
    if (asked.launches.empty() || !whole_.complete) return;
    if (asked.launches.size() > usual_pending_launches)
      add_once(whole_.notes, fmt::format("A grid makes more than {} launches. On a GPU some may fail unless the host "
                                         "raises cudaLimitDevRuntimePendingLaunchCount.",
                                         usual_pending_launches));
    for (auto each = asked.launches.rbegin(); each != asked.launches.rend(); ++each) {
      Pending& added =
          pending_.emplace_back(Pending{.parent = static_cast<std::uint32_t>(tree_.count - 1),
                                        .depth = parent != nullptr ? parent->depth + 1 : 1,
                                        .parent_kernel = &kernel,
                                        .first_block = parent != nullptr ? parent->first_block : each->by_block,
                                        .first_thread = parent != nullptr ? parent->first_thread : each->by_thread});
      added.asked = std::move(*each);
    }
    const Pending& next = pending_.back();
    if (asked.lost > 0)
      report(next, {.kind = FindingKind::failed_launch,
                    .source = next.asked.source,
                    .message = fmt::format("{} launches fail with cudaErrorLaunchPendingCountExceeded: there is room "
                                           "for {} from one grid.",
                                           asked.lost, asked.launches.size())});
    const std::uint64_t limit = std::max(options_.step_limit, RunOptions().step_limit) / steps_per_launch;
    if (tree_.count + pending_.size() <= limit) return;
    report(next, {.kind = FindingKind::step_limit,
                  .source = next.asked.source,
                  .message = fmt::format("The launches from the device pass the limit of {}, at depth {}, so the run "
                                         "was stopped. Does the recursion end?",
                                         limit, next.depth)});
    whole_.inexact.emplace_back("The run was stopped, so the counts cover only a part of it.");
    whole_.complete = false;
  }

  const Child& child_at(std::uint64_t address) {
    const auto [known, is_new] = kernels_.try_emplace(address);
    Child& child = known->second;
    if (!is_new) return child;
    if (address == ptx::copy_kernel || address == ptx::memset_kernel) {
      static const auto program = copier();
      child = {address == ptx::copy_kernel ? "cudaMemcpyAsync" : "cudaMemsetAsync", program};
    } else if (const ptx::Function* kernel = ptx::kernel_at(children_.file, address)) {
      child = {parse_symbol(kernel->name).name, children_.program(kernel->name)};
    } else {
      child.name = fmt::format("{:#x}", address);
    }
    return child;
  }

  /// Empty where the launch can run.
  std::string failure_of(const Pending& pending, const Child& child) const {
    if (!child.program) return "that is not the address of a kernel in this file";
    try {
      check_launch(children_.device, *child.program, pending.asked.grid, pending.asked.block,
                   pending.asked.shared_bytes);
      check_pointers(pending, child.program->kernel);
    } catch (const InputError& error) {
      return error.what();
    }
    return "";
  }

  void run_child(const Pending& pending) {
    const DeviceLaunch& asked = pending.asked;
    const Child& child = child_at(asked.kernel);
    TreeLaunch node{.name = child.name,
                    .grid = asked.grid,
                    .block = asked.block,
                    .shared_bytes = asked.shared_bytes,
                    .parent = pending.parent,
                    .depth = pending.depth,
                    .stream = asked.stream,
                    .source = asked.source,
                    .by_block = asked.by_block,
                    .by_thread = asked.by_thread,
                    .failure = failure_of(pending, child)};
    if (!node.failure.empty()) {
      report(pending,
             {.kind = FindingKind::failed_launch,
              .source = asked.source,
              .message = fmt::format("Launch {}, {}, fails: {}.", tree_.count, launch_text(node), node.failure)});
      node.errors = 1;
      return list(std::move(node), {});
    }

    launch_.grid = asked.grid;
    launch_.block = asked.block;
    launch_.dynamic_shared_bytes = asked.shared_bytes;
    launch_.parameters = asked.parameters;
    launch_.parameters.resize(child.program->kernel.parameter_bytes);
    options_.ancestor =
        static_cast<std::uint32_t>(1 + pending.first_block * first_launch_.block.count() + pending.first_thread);
    Profile profile = engine_.run(child.program, launch_, options_, stop_);

    for (Finding finding : profile.findings) {
      if (asked.kernel <= ptx::memset_kernel) finding.source = asked.source;
      finding.message = fmt::format("In launch {}, {}: {}", tree_.count, launch_text(node), finding.message);
      report(pending, std::move(finding));
    }
    absorb(profile);
    list(std::move(node), profile);
    enqueue(profile.launch_queue, child.program->kernel, &pending);
  }

  void absorb(const Profile& profile) {
    for (std::size_t i = 0; i < profile.bytes_written.size(); ++i) whole_.bytes_written[i] += profile.bytes_written[i];
    if (whole_.output.size() < max_output_bytes)
      whole_.output += profile.output;
    else if (!profile.output.empty())
      add_once(whole_.notes, fmt::format("Only the first {} MiB of output are kept.", max_output_bytes >> 20));
    for (const std::string& reason : profile.inexact) add_once(whole_.inexact, reason);
    for (const std::string& note : profile.notes) add_once(whole_.notes, note);
    whole_.complete &= profile.complete;
    whole_.analysis_ms += profile.analysis_ms;
  }

  Engine& engine_;
  const Launch& first_launch_;
  /// Those of the grid that runs now.
  Launch launch_;
  RunOptions options_;
  const ChildKernels& children_;
  Profile& whole_;
  const std::stop_token& stop_;

  LaunchTree tree_;
  /// The next to run is last.
  std::vector<Pending> pending_;
  std::map<std::uint64_t, Child> kernels_;
  std::set<std::pair<FindingKind, ptx::Location>> reported_;
};

}  // namespace

Profile run_with_children(Engine& engine, const std::shared_ptr<const Program>& program, const Launch& launch,
                          const RunOptions& options, const ChildKernels& children, const std::stop_token& stop) {
  Profile profile = engine.run(program, launch, options, stop);
  if (!program->kernel.uses_device_runtime) return profile;
  profile.tree =
      std::make_shared<LaunchTree>(TreeRunner(engine, launch, options, children, profile, stop).run(program->kernel));
  if (options.canvas != nullptr && options.shown < launch.buffers.size()) engine.present(*options.canvas);
  return profile;
}

std::string launch_text(const TreeLaunch& launch) {
  if (launch.name == "cudaMemcpyAsync" || launch.name == "cudaMemsetAsync") return launch.name;
  return launch.name + chevrons(launch.grid, launch.block, launch.shared_bytes);
}

std::string origin_text(const LaunchTree& tree, const TreeLaunch& launch) {
  constexpr std::array streams{"", ", in a created stream", ", tail launch", ", fire and forget"};
  const TreeLaunch& parent = tree.launches[launch.parent];
  return fmt::format("line {}, thread {} of block {}{}", launch.source.line,
                     coordinates(parent.block, launch.by_thread), coordinates(parent.grid, launch.by_block),
                     streams[static_cast<int>(launch.stream)]);
}

}  // namespace warpscope
