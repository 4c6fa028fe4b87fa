#include <gmock/gmock.h>

#include <bit>
#include <cmath>

#include "support/analyze.hpp"

namespace warpscope::testing {
namespace {

class Language : public OnEngine {
 protected:
  /// Runs a kernel of language.cu whose `out` has `count` elements, and compares each with `expected(index)`.
  template <typename T = int>
  static Result expect_out(Case launch, int count, auto expected, double tolerance = 0) {
    SCOPED_TRACE(launch.kernel);
    launch.arguments["out"] = fmt::format("{}{}[{}]:zeros", std::is_integral_v<T> ? 'i' : 'f', 8 * sizeof(T), count);
    Result result = run_file("kernels/language.cu", launch);
    EXPECT_EQ(result.findings(), std::vector<std::string>());
    const std::vector<T> out = result.read<T>("out");
    for (int i = 0; i < count && !HasFailure(); ++i) EXPECT_NEAR(out[i], expected(i), tolerance) << "out[" << i << "]";
    return result;
  }
};
WARPSCOPE_ON_BOTH_ENGINES(Language);

TEST_P(Language, ThreadsKnowTheirPlace) {
  expect_out({"coordinates", "3,2,2", "5,3,4"}, 12 * 60, [](int i) { return 1000 * (i / 60) + i % 60; });
}

TEST_P(Language, Calls) {
  constexpr std::array fibonacci{0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89};
  const Result recursive = expect_out({"recursion", "2", "40"}, 80, [&](int i) { return fibonacci[i % 12]; });
  EXPECT_FALSE(recursive.profile.inexact.empty());
  for (const bool as_written : {false, true})
    expect_out({.kernel = "calls", .grid = "2", .block = "40", .as_written = as_written}, 80,
               [](int i) { return i % 2 == 0 ? 2 * (i + 35) : (i + 35) * (i + 35); });
}

TEST_P(Language, EveryMemorySpace) {
  const Result sorted = expect_out({"local_sort", "2", "40", {{"n", "16"}}}, 80, [](int i) { return i % 16; });
  EXPECT_GT(sorted.totals().local_requests, 0U);
  expect_out({"generic_pointers", "1", "64"}, 64, [](int i) { return 1000 + i; });
  const Result constants =
      expect_out({"variables", "2", "32"}, 64, [](int i) { return std::pow(10, i % 4) + (i == 0 ? 7 : 0); });
  EXPECT_EQ(constants.totals().constant_passes, 2U * 4);
  expect_out({"async_copy", "1", "32", {{"in", "i32[128]:iota"}}}, 128,
             [](int i) { return i % 4 < i / 4 % 5 ? i : 0; });
}

TEST_P(Language, Switch) {
  expect_out({"cases", "1", "100"}, 100, [](int i) {
    return std::array{11, i * 3, 0, i / 3, i / 3, std::popcount(static_cast<unsigned>(i)), -i, i ^ 5, i ^ 5}[i % 9];
  });
}

TEST_P(Language, WarpsExchangeValues) {
  expect_out({"warp_tools", "1", "64"}, 256, [](int i) {
    const int lane = i / 4 % 32;
    return std::array{lane * (lane + 1) / 2, 0x49249249, static_cast<int>(0xffU << lane / 8 * 8),
                      lane / 8 * 64 + 28}[i % 4];
  });
  expect_out({"shuffle_across_branch", "1", "32"}, 32, [](int i) { return (i ^ 16) * (i < 16 ? 3 : 2); });
  expect_out({"shuffle_after_returns", "1", "32", {{"n", "20"}}}, 32, [](int i) { return i < 20 ? 39 : 0; });
}

TEST_P(Language, Barriers) {
  expect_out({"block_votes", "1", "70"}, 70, [](int) { return 14 + 1000 + 10000; });
  expect_out({"producer_consumer", "1", "64"}, 128, [](int i) { return i / 32 * 100 + 31 - i % 32; });
  expect_out({"grid_sync", "20", "64", {{"scratch", "i32[1280]"}}}, 1280, [](int i) { return 1279 - i; });
  expect_out({"arrive_and_wait", "1", "96"}, 96, [](int i) { return (i + 93) % 96; });
}

TEST_P(Language, Atomics) {
  const Result result = expect_out({"histogram", "50", "64", {{"total", "f32[1]:zeros"}}}, 8, [](int) { return 400; });
  EXPECT_EQ(result.read<float>("total")[0], 1600);
}

TEST_P(Language, WaitingThreadsMakeProgress) {
  expect_out({"spin_lock", "6", "96", {{"lock", "i32[1]:zeros"}}}, 1, [](int) { return 6 * 96; });
  expect_out({"relay", "100", "32"}, 100, [](int i) { return 100 - i; });
  expect_out({"shared_flag", "1", "64"}, 64, [](int) { return 42; });
}

TEST_P(Language, RealNumbers) {
  expect_out<float>({"narrow_types", "1", "64"}, 64, [](int i) { return (0.5 * i + 1) + 2.5 + 2 * i + i; });
  expect_out<double>(
      {"mathematics", "1", "64"}, 64,
      [](int i) {
        const double x = std::fma(0.37F, static_cast<float>(i), 0.1F);
        return std::sin(x) + std::exp(-x) + std::log(x) + std::pow(x, 1.5) + std::atan2(x, 2) + std::tanh(x) +
               std::pow(x, 0.3) + std::cos(x * 1e6);
      },
      1e-4);
}

TEST_P(Language, TensorCores) {
  const std::vector<std::tuple<const char*, int, int, int>> shapes{
      {"wmma_half", 16, 16, 16}, {"wmma_half_sum", 32, 8, 16}, {"wmma_brain", 8, 32, 16}, {"wmma_bytes", 16, 16, 16},
      {"wmma_tf32", 16, 16, 8},  {"wmma_double", 8, 8, 4},     {"mma_by_hand", 16, 8, 16}};
  for (const auto& [kernel, rows, columns, depth] : shapes) {
    expect_out<float>({kernel, "1", "32"}, rows * columns, [&](int i) {
      int sum = 1;
      for (int k = 0; k < depth; ++k) sum += (i / columns + 2 * k) % 5 * ((3 * k + i % columns) % 7);
      return sum;
    });
  }
}

TEST_P(Language, Printf) {
  const Result result = run_file("kernels/language.cu", {"printing", "2", "64", {{"big", "-5000000000"}}});
  const std::string rest = "  1.50 text -5000000000% c0xff|7  |\n";
  EXPECT_EQ(result.profile.output, "0.001" + rest + "0.033" + rest + "1.001" + rest + "1.033" + rest);
}

TEST_P(Language, PrintfFollowsTheCStandardAtItsEdges) {
  const Result result =
      run(R"(__global__ void k() { printf("[%+u][% x][%.0d][%#o][%hhu]", 1, 255, 0, 8, 300); })", {"k", "1", "1"});
  EXPECT_EQ(result.profile.output, "[1][ff][][010][44]");
}

TEST_P(Language, AKernelMayWaitForTheGridBeforeIt) {
  const Result result = run("__global__ void k(int* out) { asm volatile(\"griddepcontrol.wait;\"); *out = 5; }",
                            {"k", "1", "1", {{"out", "i32[1]"}}});
  EXPECT_EQ(result.read<int>("out")[0], 5);
}

TEST_P(Language, PrintingStringsHidesNoRace) {
  const Result result = run(R"(__global__ void k() {
    __shared__ int last;
    last = threadIdx.x;
    __syncthreads();
    printf("%s %d\n", "last", last);
  })",
                            {.grid = "1", .block = "64"});
  EXPECT_THAT(result.findings(), ::testing::ElementsAre("race:3"));
}

TEST_P(Language, PrintfTakesStringsAsTheyAreAtTheCall) {
  const std::string source = R"(
    __global__ void k(char* text, long long big) {
      __shared__ char shared[2];
      char own[3] = {'o', char('0' + threadIdx.x), 0};
      text[0] = 'a', shared[0] = 's', shared[1] = 0;
      printf("%d %s %*d%% %lld %-3s|%.1f %s %s\n", 1, text, 2, 3, big, own, 0.5, shared, (char*)0);
      text[0] = 'b', own[0] = 'p';
      printf("%s %s %s\n", text, LONG, own);
    })";
  const std::string long_text(300, 'x');
  const Result result =
      run("#define LONG \"" + long_text + "\"\n" + source, {"k", "1", "1", {{"text", "u8[4]:zeros"}, {"big", "-7"}}});
  EXPECT_EQ(result.profile.output, "1 a  3% -7 o0 |0.5 s (null)\nb " + long_text + " p0\n");
  EXPECT_EQ(result.findings().size(), 0);
  EXPECT_EQ(result.totals().global_load_requests, 0);
}

}  // namespace
}  // namespace warpscope::testing
