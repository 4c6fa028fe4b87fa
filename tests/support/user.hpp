#pragma once

#include <gmock/gmock.h>

#include "base/files.hpp"
#include "base/paths.hpp"
#include "base/process.hpp"

namespace warpscope::testing {

/// Runs the program in a folder of its own, under caps on memory and time.
class User : public ::testing::Test {
 protected:
  User() { folder.write("k.cu", "__global__ void k(int n, float* y) { if (threadIdx.x < n) y[threadIdx.x] = 1; }\n"); }

  Command command(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), install_prefix() / "bin/warpscope");
    return {.arguments = arguments,
            .folder = folder.path(),
            .environment = environment,
            .time_limit = std::chrono::seconds(60),
            .memory_limit = memory_limit};
  }
  ProcessResult warpscope(const std::vector<std::string>& arguments) const { return run_process(command(arguments)); }

  void expect_refusal(const std::vector<std::string>& arguments, const std::string& cause) const {
    const ProcessResult result = warpscope(arguments);
    EXPECT_EQ(result.status, 2) << ::testing::PrintToString(arguments);
    EXPECT_EQ(result.output, "");
    EXPECT_THAT(result.errors, ::testing::HasSubstr(cause));
  }

  TemporaryFolder folder;
  std::map<std::string, std::string> environment;
  std::optional<std::size_t> memory_limit;
};

}  // namespace warpscope::testing
