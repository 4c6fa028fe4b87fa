#include <gmock/gmock.h>

#include "base/files.hpp"
#include "samples.hpp"
#include "timeline/text.hpp"
#include "timeline/trace_file.hpp"

namespace warpscope::timeline {
namespace {

using E = Experiment;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST(Explain, ThePyTorchTracesHaveTheirKnownCountsAndTimes) {
  for (const auto& [name, operations, expected_ms] : {std::tuple("torch_overlapped.json", 12, 6.606),
                                                      {"torch_pageable.json", 12, 39.090},
                                                      {"torch_training.json.gz", 1495, 548.792}}) {
    const Explanation explanation = explain(read_trace(sample_trace(name)));
    EXPECT_EQ(explanation.operations, operations);
    EXPECT_NEAR(ms(explanation.total_ns()), expected_ms, 0.0005);
  }
}

TEST(Explain, PromisesWhatPinningReallySaved) {
  const Trace trace = read_trace(sample_trace("torch_pageable.json"));
  const Explanation explanation = explain(trace);
  const Cause& cause = explanation.causes.at(0);
  EXPECT_EQ(cause.kind, Reason::pageable_memory);
  EXPECT_NEAR(ms(cause.cost_ns), 39.090 - 6.606, 1);
  EXPECT_EQ(std::ranges::count(cause.involved, true), 8);
  const Trace fixed = what_if(trace, explanation, cause);
  EXPECT_EQ(fixed.source, Source::predicted);
  EXPECT_NEAR(total_ms(fixed), 6.606, 1);
  EXPECT_EQ(fixed.name_of(0), "Memcpy HtoD (Pinned -> Device)");
}

class RecordedOnH100 : public ::testing::TestWithParam<Reason> {};

INSTANTIATE_TEST_SUITE_P(Causes, RecordedOnH100,
                         ::testing::ValuesIn(magic_enum::enum_values<Reason>().begin(),
                                             magic_enum::enum_values<Reason>().begin() +
                                                 static_cast<int>(Reason::unexplained)),
                         [](const auto& test) { return std::string(magic_enum::enum_name(test.param)); });

TEST_P(RecordedOnH100, GetsItsCauseFirstAndItsFixSavesWhatWasPromised) {
  const std::string name = "causes/" + dashed_name(GetParam());
  const Explanation faulty = explain(read_trace(sample_trace(name + ".json.gz")));
  const Explanation fixed = explain(read_trace(sample_trace(name + "-fixed.json.gz")));
  const Cause& cause = faulty.causes.at(0);
  EXPECT_EQ(cause.kind, GetParam());
  EXPECT_NEAR(ms(faulty.total_ns() - fixed.total_ns()), ms(cause.cost_ns), 0.2 * ms(cause.cost_ns));
  EXPECT_THAT(fixed.causes, IsEmpty());
}

TEST(Explain, BlamesNothingInAWellOverlappedTraceAndSaysWhatItCannotJudge) {
  const Explanation explanation = explain(read_trace(sample_trace("torch_overlapped.json")));
  EXPECT_THAT(explanation.causes, IsEmpty());
  EXPECT_THAT(explanation.notes, Contains(HasSubstr("default-stream cannot be judged")));
  EXPECT_THAT(explain(on_ideal_device({.mib = 4, .kernel_ms = 4, .events = E::Events::stages})).causes, IsEmpty());
}

TEST(Explain, FollowsTheCriticalPath) {
  // Three uploads in turn, then the last chunk's kernel and download.
  const Trace trace = on_ideal_device({.streams = 3, .mib = 3, .kernel_ms = 6});
  const Explanation explanation = explain(trace);
  EXPECT_THAT(explanation.critical_path, ::testing::ElementsAre(0, 3, 6, 7, 8));
  EXPECT_EQ(explanation.wait_of(6).reason, Reason::copy_engine);
  EXPECT_EQ(explanation.wait_of(7).reason, Reason::same_stream);
  EXPECT_NEAR(explanation.overlap_percent, 100.0 * 4 / 6, 0.01);
  EXPECT_NEAR(explanation.idle_percent, 0, 0.01);
}

TEST(Explain, SameStreamStatesItsAssumption) {
  for (const int chunks : {1, 4}) {
    const Cause cause =
        explain(on_ideal_device({.streams = 1, .mib = 4, .kernel_ms = 4, .chunks = chunks})).causes.at(0);
    EXPECT_EQ(cause.kind, Reason::same_stream);
    EXPECT_NEAR(ms(cause.cost_ns), 12 - 6, 0.01);
    EXPECT_THAT(cause.message(), HasSubstr("independent"));
  }
  // Kernels that fill the GPU leave no idle engine.
  EXPECT_THAT(explain(on_ideal_device({.streams = 1, .mib = 0, .blocks = 264, .chunks = 4})).causes, IsEmpty());
}

TEST(Explain, BlamesStreamsThatOverlapButStillLeaveTheSmsIdle) {
  const auto eight_kernels = [](int streams, int blocks) {
    return explain(on_ideal_device({.streams = streams, .mib = 0, .kernel_ms = 8, .blocks = blocks, .chunks = 8}));
  };
  for (int streams = 1; streams < 8; ++streams) {
    const Cause cause = eight_kernels(streams, 4).causes.at(0);
    EXPECT_EQ(cause.kind, Reason::same_stream);
    EXPECT_NEAR(ms(cause.cost_ns), std::ceil(8.0 / streams) - 1, 0.01) << streams;
    EXPECT_EQ(std::ranges::count(cause.involved, true), 8 - streams);
  }
  EXPECT_THAT(eight_kernels(8, 4).causes, IsEmpty());
  // Two kernels of 100 blocks take 200 of the 264 places.
  EXPECT_THAT(eight_kernels(2, 100).causes, IsEmpty());
  // Kernels that hide the copies are a pipeline.
  for (const Cause& cause : explain(on_ideal_device({.mib = 4, .kernel_ms = 8, .events = E::Events::stages})).causes)
    EXPECT_NE(cause.kind, Reason::same_stream);
}

TEST(Explain, FindsTwoCausesThatHideEachOther) {
  const Explanation explanation = explain(on_ideal_device(
      {.streams = 1, .mib = 4, .kernel_ms = 4, .between_chunks = E::Between::device_sync, .chunks = 4}));
  ASSERT_EQ(explanation.causes.size(), 2);
  EXPECT_EQ(explanation.causes[0].kind, Reason::host_sync);
  EXPECT_EQ(explanation.causes[0].partner, Reason::same_stream);
  EXPECT_NEAR(ms(explanation.causes[0].cost_ns), 6, 0.01);
}

TEST(Explain, NamesCallbacksThatHoldUpAStream) {
  const Trace trace = on_ideal_device({.streams = 1, .mib = 0, .kernel_ms = 3, .chunks = 3, .callback_ms = 1});
  EXPECT_THAT(explain(trace).summary, HasSubstr("took 5 ms, of which 2 ms went to host callbacks"));
}

TEST(Explain, ASmallCauseDoesNotHideCallbacks) {
  const Step kernel{.work = {.grid = {1}, .block = {32}}, .name = "k", .duration_ns = 100'000};
  const Step callback{.work = {.kind = OperationKind::callback}, .name = "f", .duration_ns = 5'000'000};
  const Step pause{.action = Action::host_work, .name = "pause", .duration_ns = 800'000};
  // The first callback, before any kernel, is no part of the total.
  for (const std::vector<Step>& steps : {std::vector{kernel, pause, callback, kernel, callback, kernel},
                                         std::vector{callback, kernel, callback, kernel, callback, kernel}}) {
    const Explanation explanation = explain(predict({.streams = {{"s"}}, .steps = steps}, ideal_device()));
    EXPECT_THAT(explanation.summary, HasSubstr("of which 10 ms went to host callbacks"));
    EXPECT_EQ(explanation.summary.ends_with("if the host kept the GPU fed, about 10.3 ms."), steps[0].name == "k");
  }
}

TEST(Explain, ASmallCauseDoesNotHideAWaitWithoutAReason) {
  // The ninth stream's kernels queue behind the first one's last, which starts 1 ms after the host's pause.
  Plan plan = make_plan({.streams = 9, .mib = 0, .kernel_ms = 18, .blocks = 4, .kernels = 4});
  plan.steps.insert(plan.steps.begin() + 1, {.action = Action::host_work, .name = "pause", .duration_ns = 700'000});
  const Explanation explanation = explain(predict(plan, ideal_device()));
  EXPECT_EQ(explanation.causes.at(0).kind, Reason::launch_bound);
  EXPECT_THAT(explanation.summary,
              HasSubstr("a wait of 1 ms on the critical path that the trace does not explain; if"));
}

TEST(Explain, DoesNotGuessWithoutCallsOrMemoryKinds) {
  Trace trace = on_ideal_device({.mib = 4, .kernel_ms = 4, .host_memory = E::Memory::pageable});
  trace.calls.clear();
  for (Operation& operation : trace.operations) operation.call = none, operation.calls_before = 0;
  for (Work& work : trace.works) work.host_memory = HostMemory::unknown;
  const Explanation explanation = explain(trace);
  EXPECT_THAT(explanation.causes, IsEmpty());
  EXPECT_THAT(explanation.notes, Contains(HasSubstr("pageable-memory cannot be judged")));
  EXPECT_THAT(explanation.notes, Contains(HasSubstr("host-sync and launch-bound cannot be judged")));
}

TEST(Explain, OnAnUnknownGpuPageableCopiesAreJudgedByTheMeasuredPinnedSpeed) {
  Trace trace = on_ideal_device({.streams = 1, .mib = 64, .kernel_ms = 0.1, .host_memory = E::Memory::pageable});
  trace.devices[0].name = "Another GPU";
  EXPECT_THAT(explain(trace).notes, Contains(HasSubstr("what its pageable copies cost cannot be judged")));

  // Each copy would then take 0.1 ms.
  trace.pinned_in_mb_per_s = trace.pinned_out_mb_per_s = (64 << 20) / 100;
  const TemporaryFolder folder;
  write_trace(trace, folder.path() / "trace.json");
  const Explanation explanation = explain(read_trace(folder.path() / "trace.json"));
  ASSERT_THAT(explanation.causes, ::testing::Not(IsEmpty()));
  EXPECT_EQ(explanation.causes[0].kind, Reason::pageable_memory);
  EXPECT_NEAR(ms(explanation.causes[0].cost_ns), total_ms(trace) - 0.3, 0.05);
}

TEST(Explain, AReplayWithNothingRemovedGivesTheRecordedLength) {
  for (const auto& entry : std::filesystem::recursive_directory_iterator(sample_trace(""))) {
    if (!entry.is_regular_file()) continue;
    const Trace trace = read_trace(entry.path());
    EXPECT_NEAR(ms(replay(trace, explain(trace).costs.schedule)), total_ms(trace), 0.05 * total_ms(trace)) << entry;
  }
}

TEST(Explain, EveryWhatIfHasThePromisedLength) {
  std::mt19937 random(2);
  for (int round = 0; round < 200; ++round) {
    const Trace trace = predict(make_plan(random_experiment(random)), h100());
    SCOPED_TRACE(trace.parameters);
    const Explanation explanation = explain(trace);
    const double baseline_ms = ms(replay(trace, explanation.costs.schedule));
    for (const Cause& cause : explanation.causes) {
      SCOPED_TRACE(cause.message());
      ASSERT_LT(cause.cost_ns, explanation.total_ns());
      ASSERT_THAT(cause.involved, Contains(true));
      ASSERT_NEAR(total_ms(what_if(trace, explanation, cause)), baseline_ms - ms(cause.cost_ns), 1e-3);
    }
  }
}

}  // namespace
}  // namespace warpscope::timeline
