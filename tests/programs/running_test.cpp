#include <csignal>

#include "programs/program.hpp"
#include "support/message.hpp"
#include "timeline/timing.hpp"

namespace warpscope::testing {
namespace {

using namespace timeline;
using ::testing::Contains;
using ::testing::HasSubstr;

TEST(WithoutAGpu, AProgramGetsAPredictedTimelineAndEventTimes) {
  const TestProgram program("runs.cu");
  const Ran ran = program.run({"overlap"});
  const Trace& trace = ran.trace;
  EXPECT_EQ(trace.source, Source::predicted);
  EXPECT_THAT(trace.notes, Contains(HasSubstr("estimates")));
  ASSERT_EQ(trace.operations.size(), 3);
  EXPECT_EQ(trace.work_of(0).host_memory, HostMemory::pinned);
  EXPECT_EQ(trace.name_of(1), "add(int*, int)");
  EXPECT_EQ(trace.work_of(1).grid, Dim3{3});
  EXPECT_EQ(trace.names[trace.calls[trace.operations[2].call].name], "cudaMemcpy");
  EXPECT_GE(trace.operations[2].start_ns, trace.operations[1].end_ns);
  // An H100 takes 0.338 ms for these 16 MiB (assets/devices/timing/h100.toml).
  EXPECT_NEAR(std::stod(ran.output), 0.338, 0.02);

  // The time of our own checks is not the program's.
  const Ran refused = program.run({"refusals"});
  EXPECT_LT(static_cast<double>(gpu_span(refused.trace).duration_ns()) / 1e6, std::stod(refused.output) / 2);
}

TEST(WithoutAGpu, SeveralDevicesShareMemoryOnlyAsPeers) {
  const TestProgram program("runs.cu", EngineChoice::cpu, 2);
  const Ran ran = program.run({"peers"});
  EXPECT_EQ(ran.output,
            "2 devices, peers 1, value "
            "15\ncudaSuccess\ncudaErrorPeerAccessAlreadyEnabled\ncudaErrorIllegalAddress\ncudaSuccess\n");
  EXPECT_EQ(ran.trace.devices.size(), 2);
  EXPECT_EQ(program.run({"pools"}).output, "3 cudaSuccess\n0 cudaErrorIllegalAddress\n");
}

TEST(WithoutAGpu, OrderAndObjectsCarryFromKernelToKernel) {
  const TestProgram program("runs.cu");
  for (const char* seed : {"1", "2", "3"})
    EXPECT_EQ(program.run({"chains", seed}).output, std::string(40, '.')) << seed;
  EXPECT_EQ(program.run({"virtual"}).output, "3 corners\n");
  EXPECT_EQ(program.run({"file"}).output, "runs.cu\n");
}

TEST(WithoutAGpu, ACrashAnEndlessKernelAndGreedLeaveUsStanding) {
  const TestProgram program("runs.cu");
  const Ran crashed = program.run({"crash"});
  EXPECT_EQ(crashed.status, 128 + SIGABRT);
  EXPECT_EQ(crashed.trace.operations.size(), 1);
  EXPECT_EQ(program.run({"reentry"}).output, "cudaErrorNotPermitted\n");
  EXPECT_EQ(program.run({"greedy"}).output, "1 cudaErrorMemoryAllocation\n");

  std::stop_source stop;
  const record::Recording stopped = program.program().run(
      {.arguments = {"endless"}, .on_output = [&](std::string_view) { stop.request_stop(); }}, stop.get_token());
  EXPECT_EQ(stopped.status, 128 + SIGKILL);
  EXPECT_EQ(stopped.trace.name_of(0), "forever(int volatile*)");
}

TEST(WithoutAGpu, ATextbookProgramForAnOlderCudaRuns) {
  const Ran ran = TestProgram("old.cu").run();
  EXPECT_EQ(ran.output, "1980000 kHz, overlap 1, sum 6\n");
  EXPECT_THAT(ran.trace.notes, Contains(HasSubstr("CUDA 13 has removed")));
  EXPECT_EQ(ran.findings.size(), 0);
}

TEST(WithoutAGpu, WhatIsMissingIsNamed) {
  const TemporaryFolder folder;
  const auto building = [&](std::string_view source) {
    return [&folder, source] {
      record::UserProgram({.source = {.file = folder.write("a b.cu", source)}, .engine = EngineChoice::cpu});
    };
  };
  EXPECT_THAT(building("int main() { cudaIpcMemHandle_t handle; return cudaIpcGetMemHandle(&handle, 0); }"),
              refuses_with("calls cudaIpcGetMemHandle"));
  EXPECT_THAT(building("#include <cublas_v2.h>\nint main() { cublasHandle_t handle; return cublasCreate(&handle); }"),
              refuses_with("cuBLAS"));
  EXPECT_THAT(building("#include <cuda.h>\nint main() { return cuInit(0); }"), refuses_with("driver API (cuInit)"));
  EXPECT_THAT(building("int elsewhere();\nint main() { return elsewhere(); }"),
              refuses_with("does not define elsewhere()"));
  EXPECT_THAT(building("#include <helper_timer.h>\nint main() {}"),
              refuses_with("cannot find helper_timer.h; name its folder with -I (NVIDIA's cuda-samples"));
  EXPECT_THAT(building("__global__ void k() {}"), refuses_with("no main function"));
  EXPECT_THAT(building("int main() {\n  nonsense;\n}"), refuses_with("a b.cu:2"));
}

}  // namespace
}  // namespace warpscope::testing
