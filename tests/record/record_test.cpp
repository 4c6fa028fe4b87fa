#include <gmock/gmock.h>

#include <csignal>

#include "base/files.hpp"
#include "base/process.hpp"
#include "compile/executable.hpp"
#include "gpu/devices.hpp"
#include "record/read_log.hpp"
#include "timeline/samples.hpp"
#include "timeline/trace_file.hpp"

namespace warpscope::record {
namespace {

using namespace timeline;
using ::testing::Contains;
using ::testing::HasSubstr;

class Record : public ::testing::Test {
 protected:
  ProcessResult record(std::vector<std::string> command) const {
    command.insert(command.begin(), {install_prefix() / "bin/warpscope", "record", "-o", "trace.json"});
    return run_process({.arguments = command, .folder = folder.path()});
  }
  Trace trace() const { return read_trace(folder.path() / "trace.json"); }

  TemporaryFolder folder;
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
  const ProcessResult result = run_process({.arguments = {install_prefix() / "bin/warpscope", "record", "-o",
                                                          folder.path() / "absent/trace.json", "echo", "--", "ran"}});
  EXPECT_EQ(result.status, 2);
  EXPECT_EQ(result.output, "");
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
