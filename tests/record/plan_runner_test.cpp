#include "record/plan_runner.hpp"

#include <gmock/gmock.h>

#include "analysis/names.hpp"
#include "base/machine.hpp"
#include "record/calibrate.hpp"
#include "record/pinned_speed.hpp"
#include "timeline/samples.hpp"

namespace warpscope::record {
namespace {

using namespace timeline;
using E = Experiment;

class OnGpu : public ::testing::TestWithParam<PlanRunner::Clock> {
 protected:
  void SetUp() override {
    if (gpu::survey().gpus.empty()) GTEST_SKIP() << gpu::survey().problem;
  }
  Trace run(const Experiment& experiment) { return runner.run(make_plan(experiment)); }

  PlanRunner runner{gpu::survey().gpus, GetParam()};
};

INSTANTIATE_TEST_SUITE_P(Clocks, OnGpu, ::testing::Values(PlanRunner::Clock::best, PlanRunner::Clock::cuda_events),
                         [](const auto& test) { return std::string(magic_enum::enum_name(test.param)); });

TEST_P(OnGpu, PageableMemoryIsBlamedForWhatPinningSaves) {
  Experiment experiment{.streams = 1, .mib = 64, .kernel_ms = 0.1};
  const double pinned_ms = total_ms(run(experiment));
  experiment.host_memory = E::Memory::pageable;
  Trace pageable = run(experiment);
  add_pinned_speed(pageable, {});
  const Cause cause = explain(pageable).causes.at(0);
  EXPECT_EQ(cause.kind, Reason::pageable_memory);
  EXPECT_NEAR(ms(cause.cost_ns), total_ms(pageable) - pinned_ms, 0.2 * total_ms(pageable));
}

TEST_P(OnGpu, KernelsTakeTheStatedTimeAndTakeTurnsWithTheDefaultStream) {
  Experiment experiment{
      .streams = 8, .mib = 0, .kernel_ms = 8, .blocks = 1, .between_chunks = E::Between::default_stream};
  const Trace blocking = run(experiment);
  EXPECT_EQ(blocking.source, Source::measured);
  EXPECT_EQ(count_gpu_operations(blocking), 16);
  EXPECT_NEAR(ms(blocking.operations[0].duration_ns()), 1, 0.1);
  EXPECT_GE(total_ms(blocking), 7.9);
  EXPECT_LT(ms(blocking.calls[0].duration_ns()), 0.2);  // Tracing's own start-up is left out.
  EXPECT_EQ(explain(blocking).causes.at(0).kind, Reason::default_stream);
  experiment.stream_kind = E::Streams::non_blocking;
  EXPECT_LT(total_ms(run(experiment)), 4);
}

TEST_P(OnGpu, EveryWayOfIssuingRunsInStreamOrder) {
  const std::string method = run({}).method;
  for (const Experiment& experiment :
       {E{.host_memory = E::Memory::pageable}, E{.host_memory = E::Memory::managed}, E{.order = E::Order::breadth},
        E{.between_chunks = E::Between::device_sync}, E{.priority = E::Priority::last_high},
        E{.events = E::Events::chain}, E{.events = E::Events::stages}, E{.callback_ms = 0.1},
        E{.host_ms = 1, .host_threads = 4}, E{.graph = E::Switch::on},
        E{.chunks = 8, .events = E::Events::stages, .callback_ms = 0.1, .graph = E::Switch::on}}) {
    const Plan plan = make_plan(experiment);
    if (!runner.obstacle(plan).empty()) continue;
    const Trace trace = runner.run(plan);
    SCOPED_TRACE(trace.parameters);
    EXPECT_EQ(trace.method, method);
    EXPECT_EQ(count_gpu_operations(trace), experiment.chunks > 0 ? 24 : 12);
    std::map<std::uint32_t, std::int64_t> stream_free;
    for (const Operation& operation : trace.operations) {
      EXPECT_GT(operation.duration_ns(), 0);
      EXPECT_GE(operation.start_ns + 4 * slack_ns, trace.calls[operation.call].start_ns);
      EXPECT_GE(operation.start_ns + 4 * slack_ns, std::exchange(stream_free[operation.stream], operation.end_ns));
    }
  }
}

TEST_P(OnGpu, ACalibratedProfilePredictsThisGpu) {
  const TimingProfile profile = calibrate(runner);
  const Plan plan = make_plan({.streams = 2, .mib = 64, .kernel_ms = 8, .blocks = 4});
  EXPECT_NEAR(total_ms(predict(plan, profile)) / total_ms(runner.run(plan)), 1, 0.25);
}

TEST(PlanRunner, SaysWhatStandsInTheWay) {
  const gpu::Gpu desktop{.limits = h100().device, .memory_bytes = std::uint64_t{4} << 30, .has_watchdog = true};
  const PlanRunner runner({desktop});
  // The last thing asked is whether the GPU really answers.
  EXPECT_EQ(runner.obstacle(make_plan({})).empty(), !gpu::survey().gpus.empty());
  EXPECT_THAT(runner.obstacle(make_plan({.devices = 2})), ::testing::HasSubstr("needs 2 GPUs"));
  EXPECT_THAT(runner.obstacle(make_plan({.kernel_ms = 2000})), ::testing::HasSubstr("display"));
  EXPECT_THAT(runner.obstacle(make_plan({.mib = 4096})), ::testing::HasSubstr("memory"));
  Plan greedy = make_plan({});
  greedy.steps[0].work.bytes = machine_memory_bytes();
  EXPECT_THAT(PlanRunner({{.memory_bytes = 4 * machine_memory_bytes()}}).obstacle(greedy),
              ::testing::HasSubstr("this machine's memory"));
}

}  // namespace
}  // namespace warpscope::record
