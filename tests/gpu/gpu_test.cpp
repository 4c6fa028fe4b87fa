#include <gmock/gmock.h>

#include "compile/assemble.hpp"
#include "engines/memory_canvas.hpp"
#include "gpu/instrument.hpp"
#include "gpu/random_kernel.hpp"
#include "support/bare_job.hpp"
#include "support/recorded_launches.hpp"

namespace warpscope::testing {
namespace {

/// This much of the GPU engine can be checked anywhere.
TEST(Probes, AssembleForOldAndNewGpus) {
  for (const char* kernel : {"generic_pointers", "calls", "warp_tools", "block_votes", "producer_consumer", "spin_lock",
                             "mma_by_hand", "printing"}) {
    const Result result = analyze_file("kernels/language.cu", {kernel, "1", "32"});
    const ProbePlan plan(*result.program);
    EXPECT_FALSE(assemble(gpu::instrument(*result.program, plan, 90), 90, 64, {}).empty()) << kernel;
  }
  const Result launching = analyze_file("kernels/programs.cu", {"count_down", "1", "32", {{"n", "1"}}});
  EXPECT_FALSE(assemble(gpu::instrument(*launching.program, ProbePlan(*launching.program), 90), 90, 64, {}).empty());
  const Result result = analyze_file("kernels/shared_memory.cu", {"matmul_tiled", "1", "16,16", {{"n", "16"}}});
  for (const std::uint32_t architecture : {75, 120})
    EXPECT_FALSE(
        assemble(gpu::instrument(*result.program, ProbePlan(*result.program), architecture), architecture, 64, {})
            .empty());
}

class OnGpu : public ::testing::Test {
 protected:
  void SetUp() override {
    if (gpu::survey().gpus.empty()) GTEST_SKIP() << gpu::survey().problem;
  }

  static gpu::NativeJob job_of(const Result& result) { return bare_job(*result.program, result.launch); }

  static void expect_same_on_both_engines(Case launch, const auto& analyze) {
    MemoryCanvas cpu_canvas;
    MemoryCanvas gpu_canvas;
    launch.run = {.canvas = &cpu_canvas, .selected_block = 1};
    const Result cpu = analyze(launch, EngineChoice::cpu);
    launch.run.canvas = &gpu_canvas;
    const Result gpu = analyze(launch, EngineChoice::gpu);

    EXPECT_TRUE(gpu.ran_on_gpu);
    EXPECT_TRUE(cpu.buffers == gpu.buffers);
    EXPECT_TRUE(cpu.profile.instructions == gpu.profile.instructions);
    EXPECT_EQ(cpu.profile.bytes_written, gpu.profile.bytes_written);
    EXPECT_EQ(cpu.findings(), gpu.findings());
    EXPECT_EQ(cpu.findings(Severity::advice), gpu.findings(Severity::advice));
    EXPECT_TRUE(cpu_canvas.values == gpu_canvas.values);
    EXPECT_TRUE(cpu_canvas.touches == gpu_canvas.touches);
    for (std::size_t i = 0; i < cpu_canvas.touches.size(); ++i)
      ASSERT_TRUE(cpu_canvas.touches[i] > 1 || cpu_canvas.writers[i] == gpu_canvas.writers[i]);

    const auto heat = [](const HeatBin& bin) {
      return std::tuple(bin.instructions, bin.lane_instructions, bin.divergent_branches);
    };
    const auto step = [](const Step& each) { return std::tuple(each.instruction, each.mask, each.access, each.warp); };
    const auto access = [](const LoggedAccess& each) {
      return std::tuple(each.space, each.mask, each.faulted, each.addresses);
    };
    EXPECT_TRUE(std::ranges::equal(cpu.profile.heat, gpu.profile.heat, {}, heat, heat));
    EXPECT_TRUE(std::ranges::equal(cpu.profile.log.steps, gpu.profile.log.steps, {}, step, step));
    EXPECT_TRUE(std::ranges::equal(cpu.profile.log.accesses, gpu.profile.log.accesses, {}, access, access));
    if (cpu.totals().atomic_requests > 0) return;
    EXPECT_TRUE(std::ranges::equal(cpu.profile.log.accesses, gpu.profile.log.accesses, {}, &LoggedAccess::values,
                                   &LoggedAccess::values));
  }
};

TEST_F(OnGpu, BothEnginesAgreeOnEverydayKernels) {
  for (const RecordedLaunch& recorded : recorded_launches("varied_counters.json")) {
    SCOPED_TRACE(recorded.text);
    expect_same_on_both_engines(recorded.launch, [&](const Case& launch, EngineChoice engine) {
      return analyze_file(recorded.file, launch, engine);
    });
  }
}

TEST_F(OnGpu, BothEnginesAgreeOnRandomKernels) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    const std::string source = RandomKernel(seed + GTEST_FLAG_GET(random_seed)).source();
    SCOPED_TRACE(source);
    expect_same_on_both_engines(
        {"", "5", seed % 2 == 0 ? "128" : "11,7", {{"in", "u32[4096]:random"}, {"out", "u32[2560]:zeros"}}},
        [&](const Case& launch, EngineChoice engine) { return analyze_text(source, launch, engine); });
  }
}

/// scripts/record-counters runs this test under Nsight Compute, so it launches nothing else.
TEST_F(OnGpu, UnprobedKernelsGiveTheEnginesResults) {
  for (const RecordedLaunch& recorded : recorded_launches("varied_counters.json")) {
    const Result result = analyze_file(recorded.file, recorded.launch);
    gpu::NativeKernel kernel(job_of(result));
    kernel.reset(nullptr);
    kernel.launch(nullptr);
    for (std::uint32_t i = 0; i < result.launch.buffers.size(); ++i)
      EXPECT_TRUE(kernel.read(i, nullptr) == result.buffers.at(result.launch.buffers[i].name)) << recorded.text;
  }
}

TEST_F(OnGpu, TheCpuEngineTakesOverWhatTheGpuEngineCannotRun) {
  const gpu::Gpu& gpu = gpu::survey().gpus[0];
  const std::uint32_t blocks = gpu.limits.sm_count * gpu.limits.max_blocks_per_sm + 1;
  const std::string array = fmt::format("i32[{}]", blocks);
  const Case too_many{"grid_sync", std::to_string(blocks), "1", {{"scratch", array}, {"out", array}}};
  EXPECT_THROW(analyze_file("kernels/language.cu", too_many, EngineChoice::gpu), InputError);
  const Result result = analyze_file("kernels/language.cu", too_many, EngineChoice::automatic);
  EXPECT_FALSE(result.ran_on_gpu);
  EXPECT_THAT(result.profile.notes, ::testing::Contains(::testing::HasSubstr("the GPU engine could not")));
  EXPECT_TRUE(result.buffers == analyze_file("kernels/language.cu", too_many).buffers);
  EXPECT_TRUE(result.findings().empty());
  EXPECT_TRUE(analyze_file("kernels/language.cu", {"grid_sync", "2", "32"}, EngineChoice::automatic).ran_on_gpu);
}

TEST_F(OnGpu, AChildTimesAKernelAndOutlivesItsFault) {
  Result result =
      analyze_file("kernels/faults.cu", {"past_the_end", "4", "256", {{"out", "f32[1024]"}, {"n", "1000"}}});
  const gpu::KernelTime time = time_in_child(job_of(result), gpu::survey().gpus[0], {});
  EXPECT_GE(time.runs, 3U);
  EXPECT_THAT(time.median_ms,
              ::testing::AllOf(::testing::Gt(0), ::testing::Ge(time.lowest_ms), ::testing::Le(time.highest_ms)));

  result = analyze_file("kernels/faults.cu", {"null_pointer", "1", "32", {{"table", "u64[1]:zeros"}}});
  EXPECT_THROW(time_in_child(job_of(result), gpu::survey().gpus[0], {}), InputError);
}

}  // namespace
}  // namespace warpscope::testing
