#include "gpu/gpu_engine.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "analysis/program_cache.hpp"
#include "analysis/recording.hpp"
#include "analysis/rules/races.hpp"
#include "base/error.hpp"
#include "gpu/cuda_call.hpp"
#include "gpu/device_regions.hpp"
#include "gpu/instrument.hpp"
#include "gpu/slices.hpp"

namespace warpscope::gpu {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t scratch_budget_bytes = std::uint64_t{64} << 20;
constexpr std::uint64_t counter_budget_bytes = 256 << 10;
constexpr std::uint64_t max_slice_blocks = 1 << 24;

/// The probed kernel's cap. It changes in few steps, since each needs ptxas again.
std::uint32_t register_cap(const RunInputs& inputs) {
  const std::uint32_t own = inputs.program.machine.registers;
  const std::uint32_t warps = inputs.launch.warps_per_block();
  return own > 96 && warps <= 8 ? 255 : own > 32 && warps <= 16 ? 128 : 64;
}

/// One program, probed.
struct Probed {
  struct Loaded {
    Library library;
    cudaKernel_t kernel = nullptr;
    RunConstants* constants = nullptr;
  };

  Probed(const Program& program, std::uint32_t architecture)
      : plan(program), text(instrument(program, plan, architecture)) {}

  ProbePlan plan;
  std::string text;
  std::map<std::uint32_t, Loaded> by_register_cap;
};

/// Where the status, counters and heat lie in the one allocation that is cleared before a run and fetched after it.
struct ResultLayout {
  explicit ResultLayout(const RunInputs& inputs)
      : counters_per_copy(inputs.plan.slots + inputs.launch.buffers.size()),
        copies(std::bit_floor(
            std::clamp<std::size_t>(counter_budget_bytes / (counters_per_copy * sizeof(rules::Counter)), 1, 64))),
        heat(counters + copies * counters_per_copy * sizeof(rules::Counter)),
        bytes(heat + inputs.heat_bins() * sizeof(HeatBin)) {}

  static constexpr std::size_t counters = (sizeof(RunStatus) + 255) / 256 * 256;
  std::size_t counters_per_copy;
  std::size_t copies;
  std::size_t heat;
  std::size_t bytes;
};

/// The buffer on show in the engine's own memory, with its writers and then its touches where the canvas has not those.
struct Picture {
  Region values{};
  std::uint32_t* marks = nullptr;
  std::size_t plane_bytes = 0;

  Canvas::Planes<std::size_t> sizes() const { return {values.bytes, plane_bytes, plane_bytes}; }
};

struct Unmap {
  void operator()(Canvas* canvas) const { canvas->unmap(); }
};

class GpuEngine : public Engine {
 public:
  GpuEngine(Gpu gpu, Assembler assemble) : gpu_(std::move(gpu)), assemble_(std::move(assemble)) {}

  Profile run(const std::shared_ptr<const Program>& program, const Launch& launch, const RunOptions& options,
              std::stop_token stop) override {
    check(cudaSetDevice(gpu_.ordinal));
    Probed& probed = probed_.of(program, gpu_.limits.architecture);
    const RunInputs inputs{*program, probed.plan, launch, options};
    const Probed::Loaded& loaded = load(probed, register_cap(inputs), stop);
    if (options.ancestor)
      regions_.extend(system_regions(program->kernel, launch), stream());
    else
      regions_.restore(initial_regions(program->kernel, launch), stream());

    const ResultLayout layout(inputs);
    RunConstants constants = describe(inputs, layout);
    const SlicedLaunch slices = plan_slices(inputs, loaded, constants);
    std::unique_ptr<Canvas, Unmap> mapping = show(inputs, constants);
    std::byte* const fetched = host_results_.fit(layout.bytes);
    check(cudaStreamSynchronize(stream()));

    const auto started = std::chrono::steady_clock::now();
    check(cudaMemsetAsync(constants.status, 0, layout.bytes, stream()));
    check(cudaMemsetAsync(constants.faults, 0, fault_count(inputs) * sizeof(rules::Fault), stream()));
    copy(loaded.constants, &constants, sizeof constants);
    copy(loaded.constants + 1, launch.parameters.data(),
         std::min<std::size_t>(launch.parameters.size(), program->kernel.parameter_bytes));
    runner_.run(slices, stream(), stop);
    throw_if_cancelled(stop);
    copy(fetched, constants.status, layout.bytes);
    check(cudaStreamSynchronize(stream()));
    Recording recording = collect(inputs, layout, constants, fetched);
    recording.milliseconds =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - started).count();

    if (mapping) {  // For `read`, once the canvas is gone.
      copy(picture_.values.data, constants.regions[constants.shown_region].data, picture_.values.bytes);
      check(cudaStreamSynchronize(stream()));
    } else if (inputs.shows_buffer() && !inputs.keeps_picture()) {
      upload(*options.canvas);
    }
    mapping.reset();
    return make_profile(inputs, std::move(recording), [&](std::uint64_t address, std::span<std::byte> out) {
      return regions_.read(address, out, stream());
    });
  }

  void read(std::uint32_t buffer, std::uint64_t offset, std::span<std::byte> out) override {
    check(cudaSetDevice(gpu_.ordinal));
    if (regions_.read(ptx::buffer_address(buffer) + offset, out, stream()) != out.size())
      throw InputError("that is outside the buffer");
  }

  void present(Canvas& canvas) override {
    check(cudaSetDevice(gpu_.ordinal));
    const auto planes = canvas.map(picture_.sizes());
    if (!planes) return upload(canvas);
    const std::unique_ptr<Canvas, Unmap> mapping(&canvas);
    copy(planes->values, picture_.values.data, picture_.values.bytes);
    copy(planes->writers, picture_.marks, picture_.plane_bytes);
    copy(planes->touches, reinterpret_cast<std::byte*>(picture_.marks) + picture_.plane_bytes, picture_.plane_bytes);
    check(cudaStreamSynchronize(stream()));
  }

 private:
  cudaStream_t stream() const { return stream_.get(); }
  void copy(void* to, const void* from, std::size_t bytes) const {
    if (bytes > 0) check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream()));
  }
  static std::size_t fault_count(const RunInputs& inputs) {
    return inputs.plan.sites.size() * rules::fault_slots_per_instruction;
  }

  const Probed::Loaded& load(Probed& probed, std::uint32_t registers, const std::stop_token& stop) {
    if (const auto known = probed.by_register_cap.find(registers); known != probed.by_register_cap.end())
      return known->second;
    Probed::Loaded loaded{load_library(assemble_(probed.text, gpu_.limits.architecture, registers, stop).data())};
    std::size_t bytes = 0;
    check(cudaLibraryGetKernel(&loaded.kernel, loaded.library.get(), probed_kernel_name));
    check(cudaLibraryGetGlobal(reinterpret_cast<void**>(&loaded.constants), &bytes, loaded.library.get(), run_symbol));
    check(cudaFuncSetAttribute(loaded.kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(gpu_.limits.max_shared_bytes_per_block)));
    return probed.by_register_cap[registers] = std::move(loaded);
  }

  RunConstants describe(const RunInputs& inputs, const ResultLayout& layout) {
    const ptx::Kernel& kernel = inputs.program.kernel;
    const Launch& launch = inputs.launch;
    const bool prints = std::ranges::count(kernel.code, ptx::Opcode::print, &ptx::Instruction::opcode) > 0;
    const std::vector<SharedRange> ranges = shared_ranges(kernel, launch);
    std::byte* const results = results_.fit(layout.bytes);
    RunConstants constants{.selected_block = inputs.options.selected_block.value_or(~0ULL),
                           .steps_per_warp = inputs.steps_per_warp(),
                           .threads = static_cast<std::uint32_t>(launch.block.count()),
                           .warps_per_block = launch.warps_per_block(),
                           .status = reinterpret_cast<RunStatus*>(results),
                           .counters = reinterpret_cast<rules::Counter*>(results + ResultLayout::counters),
                           .counter_copies = static_cast<std::uint32_t>(layout.copies),
                           .counters_per_copy = static_cast<std::uint32_t>(layout.counters_per_copy),
                           .first_buffer_slot = inputs.plan.slots,
                           .log2_warps_per_bin = static_cast<std::uint32_t>(std::countr_zero(inputs.warps_per_bin())),
                           .heat = reinterpret_cast<HeatBin*>(results + layout.heat),
                           .faults = faults_.fit<rules::Fault>(fault_count(inputs)),
                           .prints = prints ? prints_.fit<rules::Print>(rules::max_prints) : nullptr,
                           .local_bytes = kernel.local_bytes,
                           .spare_row = (shared_bytes(ranges) + 15) & ~15U};
    if (inputs.options.selected_block) {
      // One block writes the log, straight into host memory.
      constants.events = events_.fit<rules::Event>(rules::log_events);
      constants.accesses = accesses_.fit<rules::AccessEvent>(rules::log_accesses);
    }
    for (unsigned i = 0; i < std::size(constants.specials); ++i)
      constants.specials[i] = launch_constant(static_cast<ptx::Special>(i), kernel, launch);
    for (std::size_t i = 0; i < ranges.size(); ++i)
      constants.shared_arrays[i] = {ranges[i].begin, ranges[i].end - ranges[i].begin};
    for (std::uint32_t region = 0; region < ptx::first_buffer_region + launch.buffers.size(); ++region)
      constants.regions[region] = regions_[region];
    return constants;
  }

  SlicedLaunch plan_slices(const RunInputs& inputs, const Probed::Loaded& loaded, RunConstants& constants) {
    const RunOptions& options = inputs.options;
    const std::uint64_t blocks = inputs.launch.grid.count();
    const bool has_matrices =
        std::ranges::any_of(inputs.plan.sites, [](const auto& site) { return site && site->is_matrix; });
    SlicedLaunch slices{.kernel = loaded.kernel,
                        .threads = constants.warps_per_block * warp_size,
                        .shared_bytes = constants.spare_row + (has_matrices ? spare_row_bytes : 0),
                        .first_block = options.only_selected_block ? options.selected_block.value_or(0) : 0,
                        .constants = loaded.constants,
                        .status = constants.status,
                        .time_limit = gpu_.has_watchdog ? 1500ms : time_limit(options),
                        .progress = options.progress};
    slices.end_block = options.only_selected_block ? std::min(blocks, slices.first_block + 1) : blocks;

    const auto resident_with = [&](std::size_t shared) {
      int per_sm = 0;
      if (shared <= gpu_.limits.max_shared_bytes_per_block)
        check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, loaded.kernel, static_cast<int>(slices.threads),
                                                            shared));
      return std::uint64_t{gpu_.limits.sm_count} * per_sm;
    };
    const std::uint64_t resident = resident_with(slices.shared_bytes);
    if (resident == 0) throw InputError("with its probes, a block of this kernel does not fit on the GPU");
    if (syncs_grid(inputs.program.kernel) && blocks > resident)
      throw InputError(
          "this kernel waits for its whole grid, and with its probes only {} blocks fit on the GPU at once", resident);

    if (inputs.plan.has_barriers || constants.spare_row > 0) {
      constants.scratch_bytes_per_block =
          sizeof(BlockScratch) + (constants.spare_row >> inputs.plan.log2_shadow_bytes) * sizeof(rules::Shadow);
      // Shadow is many times quicker in shared memory, which is worth some of the resident blocks.
      const std::uint32_t with_scratch = constants.spare_row + spare_row_bytes + constants.scratch_bytes_per_block;
      if (resident_with(with_scratch) >= (syncs_grid(inputs.program.kernel) ? blocks : std::min(blocks, resident / 2)))
        slices.shared_bytes = with_scratch;
      else
        slices.scratch_bytes_per_block = constants.scratch_bytes_per_block;
    }
    slices.largest_slice = std::clamp(scratch_budget_bytes / std::max<std::uint64_t>(1, slices.scratch_bytes_per_block),
                                      resident, max_slice_blocks);
    slices.smallest_slice = std::min(2 * resident, slices.largest_slice);
    if (slices.scratch_bytes_per_block > 0)
      constants.scratch = slices.scratch =
          scratch_.fit(std::min(blocks, slices.largest_slice) * slices.scratch_bytes_per_block);
    return slices;
  }

  /// Points the probes at the canvas's own memory where CUDA can reach it, and returns the mapping to undo.
  std::unique_ptr<Canvas, Unmap> show(const RunInputs& inputs, RunConstants& constants) {
    if (!inputs.shows_buffer()) return nullptr;
    constants.shown_region = ptx::first_buffer_region + inputs.options.shown;
    constants.log2_element_bytes = std::countr_zero(size_of(inputs.launch.buffers[inputs.options.shown].type));
    constants.counts_reads = inputs.options.count_reads;
    constants.ancestor = inputs.options.ancestor.value_or(0);
    Region& shown = constants.regions[constants.shown_region];
    constants.elements = shown.bytes >> constants.log2_element_bytes;
    picture_ = {shown, nullptr, constants.elements * sizeof(std::uint32_t)};

    Canvas* const canvas = inputs.options.canvas;
    const auto planes = inputs.keeps_picture() ? std::nullopt : canvas->map(picture_.sizes());
    std::unique_ptr<Canvas, Unmap> mapping(planes ? canvas : nullptr);
    if (planes) {
      copy(planes->values, shown.data, shown.bytes);
      shown.data = static_cast<std::byte*>(planes->values);
    } else {
      picture_.marks = marks_.fit<std::uint32_t>(2 * constants.elements);
    }
    constants.writers = planes ? static_cast<std::uint32_t*>(planes->writers) : picture_.marks;
    constants.touches = planes ? static_cast<std::uint32_t*>(planes->touches) : picture_.marks + constants.elements;
    if (inputs.options.ancestor) return mapping;
    check(cudaMemsetAsync(constants.writers, 0, picture_.plane_bytes, stream()));
    check(cudaMemsetAsync(constants.touches, 0, picture_.plane_bytes, stream()));
    return mapping;
  }

  void upload(Canvas& canvas) {
    const auto& [shown, device_marks, plane_bytes] = picture_;
    std::byte* const marks = host_picture_.fit(2 * plane_bytes + shown.bytes);
    copy(marks, device_marks, 2 * plane_bytes);
    copy(marks + 2 * plane_bytes, shown.data, shown.bytes);
    check(cudaStreamSynchronize(stream()));
    canvas.upload({{marks + 2 * plane_bytes, shown.bytes}, {marks, plane_bytes}, {marks + plane_bytes, plane_bytes}});
  }

  Recording collect(const RunInputs& inputs, const ResultLayout& layout, const RunConstants& constants,
                    const std::byte* fetched) const {
    const auto& status = *reinterpret_cast<const RunStatus*>(fetched);
    Recording recording{.counters = std::vector<rules::Counter>(layout.counters_per_copy),
                        .has_sm_times = true,
                        .dropped_prints = status.prints > rules::max_prints,
                        .yielded = status.yielded != 0,
                        .stopped = status.stop != StopReason::none};
    const auto* counters = reinterpret_cast<const rules::Counter*>(fetched + ResultLayout::counters);
    for (std::size_t i = 0; i < layout.copies; ++i)
      for (rules::Counter& sum : recording.counters) sum += *counters++;
    for (std::size_t i = inputs.plan.slots; i < layout.counters_per_copy; ++i)
      recording.bytes_written.push_back(recording.counters[i].runs);

    const auto* heat = reinterpret_cast<const HeatBin*>(fetched + layout.heat);
    recording.heat.assign(heat, heat + inputs.heat_bins());
    std::uint64_t origin = ~0ULL;
    for (const HeatBin& bin : recording.heat) origin = bin.start_ns != 0 ? std::min(origin, bin.start_ns) : origin;
    for (HeatBin& bin : recording.heat)
      for (std::uint64_t* time : {&bin.start_ns, &bin.end_ns}) *time -= std::min(*time, origin);

    if (inputs.options.selected_block) {
      recording.cursors.assign(status.cursors, status.cursors + constants.warps_per_block);
      recording.events = {constants.events, rules::log_events};
      recording.accesses = {constants.accesses, rules::log_accesses};
    }
    recording.faults.resize(status.has_faults != 0 ? fault_count(inputs) : 0);
    recording.prints.resize(std::min(status.prints, rules::max_prints));
    copy(recording.faults.data(), constants.faults, std::span(recording.faults).size_bytes());
    copy(recording.prints.data(), constants.prints, std::span(recording.prints).size_bytes());
    check(cudaStreamSynchronize(stream()));
    return recording;
  }

  Gpu gpu_;
  Assembler assemble_;
  Stream stream_ = make_stream();
  SliceRunner runner_;
  ProgramCache<Probed> probed_;
  Picture picture_;
  DeviceRegions regions_;
  DeviceReserve results_, faults_, prints_, scratch_, marks_;
  PinnedReserve host_results_, host_picture_, events_, accesses_;
};

}  // namespace

std::unique_ptr<Engine> make_engine(const Gpu& gpu, Assembler assemble) {
  check(cudaSetDevice(gpu.ordinal));
  return std::make_unique<GpuEngine>(gpu, std::move(assemble));
}

}  // namespace warpscope::gpu
