#include <gmock/gmock.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/text.hpp"
#include "samples.hpp"
#include "support/message.hpp"

namespace warpscope::timeline {
namespace {

using E = Experiment;
using testing::refuses_with;

constexpr double exactly = 1e-4;

TEST(Predict, MatchesTheH100sTimes) {
  const std::string table = read_file(data_dir() / "tests/data/stream_times.csv", 1 << 20);
  const std::vector<std::string_view> lines = split(trim(table), '\n');
  const std::vector<std::string_view> names = split(trim(lines[0]), ',');
  std::vector<double> errors;
  for (const std::string_view line : std::span(lines).subspan(1)) {
    const std::vector<std::string_view> cells = split(trim(line), ',');
    Experiment experiment;
    for (std::size_t column = 0; column + 1 < cells.size(); ++column)
      set_parameter(experiment, names[column], cells[column]);
    // The table has the host's clock, to the end of the last synchronize.
    const double predicted = ms(predict(make_plan(experiment), h100()).calls.back().end_ns);
    errors.push_back(std::abs(predicted / std::stod(std::string(cells.back())) - 1));
  }
  std::ranges::sort(errors);
  ASSERT_EQ(errors.size(), 123);
  std::cout << "median " << errors[61] << ", 90th percentile " << errors[110] << ", worst " << errors.back() << '\n';
  EXPECT_LE(errors[61], 0.05);
  EXPECT_LE(errors[110], 0.15);
}

TEST(StreamQuestions, FourPageableStreamsTakeTwelveStepsAndTheCopyIsToBlame) {
  const Trace trace = on_ideal_device({.streams = 4, .mib = 4, .kernel_ms = 4, .host_memory = E::Memory::pageable});
  EXPECT_NEAR(total_ms(trace), 12, exactly);
  const Cause cause = explain(trace).causes.at(0);
  EXPECT_EQ(cause.kind, Reason::pageable_memory);
  EXPECT_NEAR(ms(cause.cost_ns), 6, 0.05);
}

TEST(StreamQuestions, FourPinnedStreamsTakeSixStepsAndNothingIsToBlame) {
  for (const E::Order order : {E::Order::depth, E::Order::breadth}) {
    const Trace trace = on_ideal_device({.streams = 4, .mib = 4, .kernel_ms = 4, .order = order});
    EXPECT_NEAR(total_ms(trace), 6, exactly);
    EXPECT_THAT(explain(trace).causes, ::testing::IsEmpty());
  }
}

TEST(StreamQuestions, ADefaultStreamLaunchAfterEachKernelSerialisesBlockingStreams) {
  Experiment experiment{.streams = 8, .mib = 0, .kernel_ms = 8, .between_chunks = E::Between::default_stream};
  const Trace trace = on_ideal_device(experiment);
  EXPECT_NEAR(total_ms(trace), 8, exactly);
  const Cause cause = explain(trace).causes.at(0);
  EXPECT_EQ(cause.kind, Reason::default_stream);
  EXPECT_NEAR(ms(cause.cost_ns), 7, exactly);
  experiment.stream_kind = E::Streams::non_blocking;
  EXPECT_NEAR(total_ms(on_ideal_device(experiment)), 1, exactly);
}

TEST(StreamQuestions, ThreeUploadsShareOneEngine) {
  const Trace trace = on_ideal_device({.streams = 3, .mib = 3, .kernels = 0, .copies = E::Copies::in});
  EXPECT_NEAR(total_ms(trace), 3, exactly);
  const Cause cause = explain(trace).causes.at(0);
  EXPECT_EQ(cause.kind, Reason::copy_engine);
  EXPECT_NEAR(ms(cause.cost_ns), 2, exactly);
}

TEST(Predict, KernelsShareTheRoomOnTheSms) {
  // 132 SMs hold 264 blocks of 1,024 threads, or twice as many of 512.
  const auto four_kernels = [](int blocks, int threads) {
    return total_ms(on_ideal_device({.mib = 0, .kernel_ms = 4, .blocks = blocks, .block_threads = threads}));
  };
  EXPECT_NEAR(four_kernels(66, 1024), 1, exactly);
  EXPECT_NEAR(four_kernels(67, 1024), 2, exactly);
  EXPECT_NEAR(four_kernels(264, 1024), 4, exactly);
  EXPECT_NEAR(four_kernels(264, 512), 2, exactly);
  EXPECT_NEAR(four_kernels(264 * 1000, 1024), 4, exactly);
}

TEST(Predict, AHighPriorityKernelOvertakesAtTheEndOfAWave) {
  const Trace trace =
      on_ideal_device({.streams = 2, .mib = 0, .kernel_ms = 8, .blocks = 4 * 264, .priority = E::Priority::last_high});
  EXPECT_NEAR(ms(trace.operations[1].start_ns), 1, exactly);
  EXPECT_NEAR(ms(trace.operations[1].end_ns), 5, exactly);
  EXPECT_NEAR(ms(trace.operations[0].end_ns), 8, exactly);
}

TEST(Predict, MoreThanEightStreamsShareHardwareQueues) {
  // As on the H100, stream 9's first kernel starts with stream 1's second, unless they are issued breadth first.
  Experiment experiment{.streams = 16, .mib = 0, .kernel_ms = 32, .blocks = 8, .kernels = 2};
  const Trace depth = on_ideal_device(experiment);
  EXPECT_NEAR(total_ms(depth), 3, exactly);
  EXPECT_THAT(explain(depth).notes, ::testing::Contains(::testing::HasSubstr("hardware queues")));
  experiment.order = E::Order::breadth;
  EXPECT_NEAR(total_ms(on_ideal_device(experiment)), 2, exactly);
}

TEST(Predict, OppositeCopiesSlowEachOther) {
  TimingProfile device = ideal_device();
  device.duplex_share = 0.5;
  // One upload alone, the second with the first download at half speed, then one download alone.
  EXPECT_NEAR(total_ms(predict(make_plan({.streams = 2, .mib = 2, .kernels = 0}), device)), 1 + 2 + 1, exactly);
}

TEST(Predict, FollowsEachWayOfIssuing) {
  const auto with = [](auto change) {
    Experiment experiment{.streams = 4, .mib = 4, .kernel_ms = 4};
    change(experiment);
    return ms(on_ideal_device(experiment).calls.back().end_ns);
  };
  EXPECT_NEAR(with([](E& e) { e.events = E::Events::chain; }), 12, exactly);
  EXPECT_NEAR(with([](E& e) { e.events = E::Events::stages; }), 6, exactly);
  EXPECT_NEAR(with([](E& e) { e.between_chunks = E::Between::device_sync; }), 12, exactly);
  EXPECT_NEAR(with([](E& e) { e.graph = E::Switch::on; }), 6, exactly);
  EXPECT_NEAR(with([](E& e) { e.devices = 2; }), 4, exactly);
  EXPECT_NEAR(with([](E& e) { e.host_ms = 8; }), 6 + 3, exactly);
  EXPECT_NEAR(with([](E& e) { e.callback_ms = 2; }), 3 + 4 * 2, exactly);
  EXPECT_NEAR(with([](E& e) { e.host_memory = E::Memory::pageable, e.host_threads = 4; }), 6, exactly);
}

TEST(Predict, AnyExperimentKeepsTheOrderOfItsStreamsAndEngines) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    const Trace trace = predict(make_plan(random_experiment(random)), h100());
    SCOPED_TRACE(trace.parameters);
    std::map<std::uint32_t, std::int64_t> stream_free;
    std::map<std::pair<std::uint32_t, OperationKind>, std::int64_t> engine_free;
    std::map<std::pair<std::uint32_t, int>, std::int64_t> last_of_thread;
    for (const Operation& operation : trace.operations) {
      const Call& call = trace.calls[operation.call];
      ASSERT_GE(operation.start_ns, call.start_ns);
      ASSERT_GE(operation.start_ns, std::exchange(last_of_thread[{operation.stream, call.thread}], operation.end_ns));
    }
    for (const std::uint32_t index : operations_by_start(trace)) {
      const Operation& operation = trace.operations[index];
      ASSERT_GE(operation.start_ns, std::exchange(stream_free[operation.stream], operation.end_ns));
      if (!trace.work_of(index).crosses_bus()) continue;
      std::int64_t& engine = engine_free[{trace.device_of(index), trace.work_of(index).kind}];
      ASSERT_GE(trace.operations[index].start_ns, std::exchange(engine, trace.operations[index].end_ns));
    }
  }
}

TEST(Predict, AWaitHoldsWhateverCallMadeIt) {
  const auto kernel = [](std::uint32_t stream) {
    return Step{.stream = stream, .work = {.grid = {1}, .block = {32}}, .name = "k", .duration_ns = 1'000'000};
  };
  const Step record{.action = Action::record_event, .call = "cudaGraphLaunch"};
  for (const Step& wait : {Step{.action = Action::wait_event, .stream = 1, .call = "cudaGraphLaunch"},
                           Step{.action = Action::sync_event, .call = "cudaEventQuery"},
                           Step{.action = Action::sync_stream, .call = "cudaStreamQuery"},
                           Step{.action = Action::sync_device, .call = "cudaMemcpyPeer"}}) {
    const Plan plan{.streams = {{"first"}, {"second"}}, .steps = {kernel(0), record, wait, kernel(1)}};
    EXPECT_NEAR(total_ms(predict(plan, ideal_device())), 2, exactly) << wait.call;
  }
}

TEST(Experiment, NamesWhatIsAllowed) {
  Experiment experiment;
  const auto setting = [&](const char* name, const char* value) {
    return [&experiment, name, value] { set_parameter(experiment, name, value); };
  };
  for (const char* value : {"0", "-1", "2.5", "nan", "4x", "", "1e9"})
    EXPECT_THAT(setting("streams", value), refuses_with("a whole number from 1 to 128")) << value;
  EXPECT_THAT(setting("order", "wide"), refuses_with("depth, breadth"));
  EXPECT_THAT(setting("speed", "1"), refuses_with("kernel-ms"));
  EXPECT_EQ(experiment, Experiment());
  EXPECT_THAT([] { make_plan({.host_memory = E::Memory::pageable, .graph = E::Switch::on}); }, refuses_with("pinned"));
}

TEST(Timing, AProfileSurvivesSavingAndADamagedOneIsNamed) {
  const TemporaryFolder folder;
  const TimingProfile saved = load_timing(folder.write("mine.toml", to_toml(h100())).string());
  EXPECT_EQ(total_ms(predict(make_plan({}), saved)), total_ms(predict(make_plan({}), h100())));
  EXPECT_THAT([&] { load_timing(folder.write("a.toml", "version = 1").string()); }, refuses_with("sm_count"));
  EXPECT_THAT([&] { load_timing(folder.write("b.toml", "version = 2").string()); }, refuses_with("version 1"));
  EXPECT_THAT([] { load_timing("h9000"); }, refuses_with("h100"));
}

}  // namespace
}  // namespace warpscope::timeline
