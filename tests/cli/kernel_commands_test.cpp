#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "analysis/npy.hpp"
#include "analysis/values.hpp"
#include "support/user.hpp"

namespace warpscope {
namespace {

using nlohmann::json;
using ::testing::AllOf;
using ::testing::HasSubstr;

class KernelCommands : public testing::User {
 protected:
  KernelCommands() {
    folder.write("=a \"b\".cu",
                 "__global__ void twice(int n, float* y) {\n  if (threadIdx.x < n) y[threadIdx.x] *= 2;\n}\n");
  }

  ProcessResult warpscope(const std::string& subcommand, std::vector<std::string> options = {}) const {
    options.insert(options.begin(), subcommand);
    if (subcommand != "devices") options.emplace_back("=a \"b\".cu");
    return User::warpscope(options);
  }
};

TEST_F(KernelCommands, KernelsListsNamesAndTypes) {
  const json kernels = json::parse(warpscope("kernels", {"--json"}).output);
  EXPECT_EQ(kernels[0]["name"], "twice");
  EXPECT_EQ(kernels[0]["line"], 1);
  EXPECT_EQ(kernels[0]["parameters"],
            json::parse(R"([{"name": "n", "type": "int"}, {"name": "y", "type": "float*"}])"));
}

TEST_F(KernelCommands, AnalyzeKeepsItsContract) {
  const ProcessResult result =
      warpscope("analyze", {"--grid", "1", "--block", "64", "--arg", "n=40", "--arg", "y=f32[5,8]:iota", "--json",
                            "--csv", "lines.csv", "--save", "y=y.npy"});
  ASSERT_EQ(result.status, 0) << result.errors;
  const json report = json::parse(result.output);
  const json totals = json::parse(R"({"warps": 2, "branches": 2, "divergent_branches": 1, "shared_load_requests": 0,
      "shared_store_requests": 0, "shared_wavefronts": 0, "shared_ideal_wavefronts": 0, "global_load_requests": 2,
      "global_load_sectors": 5, "global_store_requests": 2, "global_store_sectors": 5})");
  const auto line =
      std::ranges::find(report.at("lines"), 2, [](const json& entry) { return entry.at("line").get<int>(); });
  for (const auto& [key, value] : totals.items()) {
    EXPECT_EQ(report.at("totals").at(key), value) << key;
    EXPECT_EQ(line->at(key), value) << key;
  }
  EXPECT_EQ(line->at("file"), "=a \"b\".cu");
  EXPECT_EQ(report.at("exact"), true);
  EXPECT_GT(report.at("analysis_ms"), 0);
  EXPECT_EQ(report.at("occupancy").at("registers"), 16);

  const Buffer saved = parse_npy(read_file(folder.path() / "y.npy", 1000));
  EXPECT_EQ(saved.shape, (Dim3{8, 5}));
  EXPECT_EQ(element_as_double(saved.type, std::span(*saved.contents).last(4)), 78);
  EXPECT_THAT(read_file(folder.path() / "lines.csv", 1000), HasSubstr("\n\"'=a \"\"b\"\".cu\",2,2,2,1,"));
}

TEST_F(KernelCommands, ExitStatusTellsFaultsFromBadInput) {
  const ProcessResult clean = warpscope("analyze");
  EXPECT_EQ(clean.status, 0);
  EXPECT_THAT(clean.output, HasSubstr("(default)"));

  const ProcessResult fault = warpscope("analyze", {"--grid", "1", "--arg", "n=11", "--arg", "y=f32[10]"});
  EXPECT_EQ(fault.status, 1);
  EXPECT_THAT(fault.output, AllOf(HasSubstr(".cu:2: error: out-of-bounds"), HasSubstr("y[10]")));

  for (const auto& [option, value, part] : {std::tuple{"--block", "2048", "1024"},
                                            {"--grid", "1x2", "X,Y"},
                                            {"--shared", "999999", "limit"},
                                            {"--arg", "n", "NAME=VALUE"},
                                            {"--save", "z=z.npy", "'z'"},
                                            {"--kernel", "thrice", "twice"},
                                            {"--engine", "tpu", "cpu"},
                                            {"--device", "x", "h100"}}) {
    const ProcessResult refused = warpscope("analyze", {option, value});
    EXPECT_EQ(refused.status, 2) << option;
    EXPECT_EQ(refused.output, "") << option;
    EXPECT_THAT(refused.errors, HasSubstr(part));
  }
}

TEST_F(KernelCommands, OnlyAGpuGivesATime) {
  const ProcessResult refused = warpscope("analyze", {"--time", "--engine", "cpu"});
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.errors, HasSubstr("only on a GPU"));

  if (json::parse(warpscope("devices", {"--json"}).output).at("gpus").empty()) GTEST_SKIP() << "no GPU";
  const json time = json::parse(warpscope("analyze", {"--time", "--json"}).output).at("time");
  EXPECT_GT(time.at("lowest_ms"), 0);
  EXPECT_LE(time.at("lowest_ms"), time.at("median_ms"));
}

TEST_F(KernelCommands, DevicesListsTheProfiles) {
  EXPECT_GE(json::parse(warpscope("devices", {"--json"}).output).at("profiles").size(), 5U);
  EXPECT_THAT(warpscope("devices").output, HasSubstr("rtx4090"));
}

TEST_F(KernelCommands, AMissingCompilerSaysWhatToDo) {
  environment["WARPSCOPE_CUDA"] = folder.path();
  expect_refusal({"kernels", "k.cu"}, "CUDA Toolkit 13");
}

}  // namespace
}  // namespace warpscope
