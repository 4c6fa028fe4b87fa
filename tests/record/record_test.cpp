#include <cuda_runtime_api.h>
#include <gmock/gmock.h>

#include <csignal>

#include "compile/executable.hpp"
#include "compile/toolkit.hpp"
#include "gpu/devices.hpp"
#include "record/read_log.hpp"
#include "support/user.hpp"
#include "timeline/samples.hpp"
#include "timeline/trace_file.hpp"

namespace warpscope::record {
namespace {

using namespace timeline;
using ::testing::Contains;
using ::testing::HasSubstr;

class Record : public testing::User {
 protected:
  ProcessResult record(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"record", "-o", "trace.json"});
    return warpscope(arguments);
  }
  Trace trace() const { return read_trace(folder.path() / "trace.json"); }

  const std::filesystem::path source = data_dir() / "tests/data/programs/causes.cu";
};

TEST_F(Record, PassesOnArgumentsOutputAndStatus) {
  const ProcessResult result = record({"sh", "--", "-c", "echo \"$0\"; exit 3", "-o $HOME; x"});
  EXPECT_EQ(result.output, "-o $HOME; x\n");
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(trace().notes, Contains(HasSubstr("status 3")));
}

TEST_F(Record, ASignalToUsEndsTheProgramAndKeepsTheTrace) {
  EXPECT_EQ(record({"sh", "--", "-c", "sleep 0.2; kill $PPID; exec sleep 20"}).status, 128 + SIGTERM);
  EXPECT_EQ(trace().title, "sh");
}

TEST_F(Record, RefusesBeforeRunningWhereTheTraceCannotBeWritten) {
  expect_refusal({"record", "-o", "absent/trace.json", "echo", "--", "ran"}, "absent");
}

TEST_F(Record, SaysWhyAFileThatExistsCannotRun) {
  folder.write("main.cpp", "int main() {}");
  EXPECT_THAT(record({"main.cpp"}).errors, HasSubstr("it is not executable"));
}

TEST_F(Record, NeverReplacesItsInputOrAnotherRunsTrace) {
  const std::filesystem::path input = folder.write("mine.cu", "int main() {}");
  for (const char* subcommand : {"record", "explain", "streams"})
    expect_refusal({subcommand, "-o", "./mine.cu", "mine.cu"}, "which is the input");
  EXPECT_EQ(read_file(input, 100), "int main() {}");

  EXPECT_THAT(warpscope({"record", "sh", "--", "-c", "echo other > sh-trace-001.json"}).errors,
              HasSubstr("sh-trace-002.json"));
  EXPECT_EQ(read_file(folder.path() / "sh-trace-001.json", 100), "other\n");
}

TEST_F(Record, CompilesASourceFile) {
  const ProcessResult result = record({source, "--", "status"});
  EXPECT_EQ(result.status, 7) << result.errors;
  EXPECT_EQ(result.output, "status: cudaSuccess\n");
  EXPECT_EQ(count_gpu_operations(trace()), 12);
}

TEST_F(Record, KeepsWhatACrashedProgramDid) {
  const std::vector<gpu::Gpu>& gpus = gpu::survey().gpus;
  if (gpus.empty()) GTEST_SKIP() << gpu::survey().problem;
  const Executable built({.file = source}, gpus.front().limits.architecture, CudaRuntime::nvidia, {});
  const std::string program = built.file();
  for (const auto& [how, signal] : {std::pair("crash", SIGSEGV), {"interrupt", SIGINT}, {"kill", SIGKILL}}) {
    EXPECT_EQ(record({program, "--", how}).status, 128 + signal);
    const Trace kept = trace();
    EXPECT_EQ(count_gpu_operations(kept), 12) << how;
    EXPECT_THAT(kept.names, Contains("work(long long)"));
    EXPECT_THAT(kept.names, Contains("the <work> & \"more\""));
  }
}

/// Records tests/data/programs/recording.cu, on a GPU.
class RecordOnGpu : public Record {
 protected:
  void SetUp() override {
    if (gpu::survey().gpus.empty()) GTEST_SKIP() << gpu::survey().problem;
  }
  Trace record_mode(const char* mode) {
    static const Executable program({.file = data_dir() / "tests/data/programs/recording.cu"},
                                    gpu::survey().gpus[0].limits.architecture, CudaRuntime::nvidia, {});
    result = record({program.file(), "--", mode});
    EXPECT_EQ(result.status, 0) << result.output << result.errors;
    return trace();
  }

  ProcessResult result;
};

bool driver_reports_callbacks() {
  int version = 0;
  cudaDriverGetVersion(&version);
  return version >= 13010;
}

TEST_F(RecordOnGpu, TimesCallbacksInTheirStreams) {
  const Trace trace = record_mode("callbacks");
  EXPECT_EQ(result.output, "callbacks ran: 3\n");
  EXPECT_EQ(trace.notes.empty(), driver_reports_callbacks());
  ASSERT_EQ(trace.operations.size(), driver_reports_callbacks() ? 7 : 6);  // The third callback is a graph's.
  for (const std::uint32_t index : {1, 3}) {
    const Operation& callback = trace.operations[index];
    EXPECT_EQ(trace.work_of(index).kind, OperationKind::callback);
    EXPECT_EQ(callback.stream, trace.operations[0].stream);
    EXPECT_THAT(trace.names[trace.calls.at(callback.call).name],
                HasSubstr(index == 1 ? "LaunchHostFunc" : "AddCallback"));
    EXPECT_GE(ms(callback.duration_ns()), 5);
    EXPECT_GE(trace.operations[index + 1].start_ns + slack_ns, callback.end_ns);
  }
  EXPECT_THAT(explain(trace).summary, HasSubstr("went to host callbacks"));
}

TEST_F(RecordOnGpu, TimesTheCallbacksOfAReadyProgramOrSaysWhyNot) {
  ASSERT_EQ(run_tool({"nvcc", "-arch=native", data_dir() / "tests/data/programs/recording.cu", "-o", "ready"},
                     folder.path(), {})
                .status,
            0);
  EXPECT_EQ(record({"./ready", "--", "callbacks"}).output, "callbacks ran: 3\n");
  EXPECT_EQ(trace().operations.size(), driver_reports_callbacks() ? 6 : 4);  // Never that of cudaStreamAddCallback.
  EXPECT_THAT(trace().notes, Contains(HasSubstr("record the .cu file")));
}

TEST_F(RecordOnGpu, KnowsTheStreamAndEventOfEachCallOutsideACapture) {
  const Trace trace = record_mode("events");
  ASSERT_EQ(trace.operations.size(), 4);
  std::vector<std::string> described;
  for (const Call& call : trace.calls) {
    if (call.stream == none && call.record == none) continue;
    const auto kernel_in = [&](std::uint32_t stream) {
      return std::ranges::find(trace.operations, stream, &Operation::stream) - trace.operations.begin();
    };

    described.push_back(trace.names[call.name]);
    if (call.stream != none) described.back() += fmt::format(" in {}", kernel_in(call.stream));
    if (call.record != none) described.back() += fmt::format(" for {}", kernel_in(trace.calls[call.record].stream));
  }
  EXPECT_THAT(described,
              ::testing::ElementsAre("cudaEventRecord in 0", "cudaStreamWaitEvent in 1 for 0",
                                     "cudaEventSynchronize for 0", "cudaStreamSynchronize in 1", "cudaEventRecord in 2",
                                     "cudaStreamSynchronize in 2", "cudaStreamSynchronize in 3"));
}

TEST_F(RecordOnGpu, ShowsPageFaultsAndPrefetches) {
  const Trace faulting = record_mode("faults");
  EXPECT_EQ(faulting.operations.size(), 1);
  EXPECT_THAT(faulting.notes, Contains(HasSubstr("moved 8 MiB to the GPU")));
  EXPECT_THAT(faulting.threads, Contains("Page faults"));

  const Trace prefetching = record_mode("prefetches");
  ASSERT_EQ(prefetching.operations.size(), 3);
  EXPECT_EQ(prefetching.name_of(0), "Memcpy HtoD (Managed -> Device)");
  EXPECT_EQ(prefetching.name_of(2), "Memcpy DtoH (Device -> Managed)");
  EXPECT_EQ(prefetching.work_of(2).bytes, 8 << 20);
  EXPECT_EQ(prefetching.operations[2].stream, prefetching.operations[1].stream);
  EXPECT_THAT(prefetching.notes, ::testing::IsEmpty());
}

TEST_F(RecordOnGpu, CountsWhatCuptiHadNoRoomFor) {
  const Trace trace = record_mode("no-room");
  EXPECT_GT(trace.dropped_records, 0);
  EXPECT_GE(trace.operations.size() + trace.dropped_records, 900);
  EXPECT_THAT(result.errors, HasSubstr("dropped"));
}

TEST_F(RecordOnGpu, SaysWhenAnotherClientHasCupti) {
  EXPECT_THAT(record_mode("subscribes-first").notes, Contains(HasSubstr("MULTIPLE_SUBSCRIBERS")));
  EXPECT_THAT(record_mode("takes-over").notes, Contains(HasSubstr("took CUPTI over")));
  // One that asks is turned away, and the recording is whole.
  const Trace whole = record_mode("subscribes-later");
  EXPECT_EQ(whole.operations.size(), 2);
  EXPECT_THAT(whole.notes, ::testing::IsEmpty());
}

template <typename Body>
std::string entry(recorder::Type type, const Body& body) {
  const recorder::Header header{type, sizeof body};
  return std::string(reinterpret_cast<const char*>(&header), sizeof header)
      .append(reinterpret_cast<const char*>(&body), sizeof body);
}

TEST_F(Record, CountsDroppedAndUnfinishedRecordsAndReadsALogThatWasCutShort) {
  using recorder::Type;
  const recorder::Operation fill{.start_ns = 100, .end_ns = 200, .bytes = 4, .kind = recorder::Operation::Kind::memset};
  const std::string log = entry(Type::operation, fill) + entry(Type::dropped, std::uint64_t{40}) +
                          entry(Type::operation, recorder::Operation{}) + entry(Type::operation, fill).substr(0, 20);
  folder.write("77-a", log);
  folder.write("78-b", log);
  const Explanation explanation = explain(read_logs(folder.path()));
  EXPECT_EQ(explanation.operations, 2);
  EXPECT_THAT(explanation.notes, Contains(HasSubstr("82 records were dropped")));
  EXPECT_THAT(explanation.notes, Contains(HasSubstr("Process 77 ended without warning")));
}

}  // namespace
}  // namespace warpscope::record
