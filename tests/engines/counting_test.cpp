#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <fstream>
#include <numeric>
#include <random>
#include <sstream>

#include "analysis/request_cost.hpp"
#include "base/paths.hpp"
#include "engines/memory_canvas.hpp"
#include "ptx/address_space.hpp"
#include "support/recorded_launches.hpp"

namespace warpscope::testing {
namespace {

using Counting = OnEngine;
WARPSCOPE_ON_BOTH_ENGINES(Counting);

struct BankPattern {
  std::string operation;
  std::uint32_t bytes = 0;
  std::uint32_t mask = 0;
  std::uint64_t wavefronts = 0;
  std::array<std::uint64_t, 32> addresses{};
};

std::vector<BankPattern> bank_patterns() {
  std::ifstream file(data_dir() / "tests/data/bank_patterns.csv");
  std::vector<BankPattern> patterns;
  std::string line;
  for (std::getline(file, line); std::getline(file, line);) {
    std::ranges::replace(line, ',', ' ');
    std::istringstream fields(line);
    BankPattern& pattern = patterns.emplace_back();
    fields >> pattern.operation >> pattern.bytes >> std::hex >> pattern.mask >> std::dec >> pattern.wavefronts;
    for (std::uint64_t& address : pattern.addresses) fields >> address;
  }
  return patterns;
}

TEST(BankPasses, EveryMeasuredPatternMatches) {
  const std::vector<BankPattern> patterns = bank_patterns();
  ASSERT_EQ(patterns.size(), 1338U);
  for (const BankPattern& pattern : patterns) {
    const auto kind = pattern.operation == "st" ? ptx::Access::Kind::store : ptx::Access::Kind::load;
    const BankCost cost = bank_cost(
        {ptx::Space::shared, kind, pattern.operation == "ldmatrix.x4", pattern.bytes, pattern.mask, pattern.addresses});
    ASSERT_EQ(cost.passes.size(), pattern.wavefronts) << &pattern - patterns.data();
    EXPECT_EQ(std::transform_reduce(cost.passes.begin(), cost.passes.end(), 0ULL, std::plus(),
                                    [](BankPass pass) { return pass.lanes; }),
              pattern.mask);
  }
}

/// One warp makes the access of row `row` of a table. An address of -1 leaves its lane out.
std::string pattern_kernel(const std::string& operation, std::uint32_t bytes, const std::vector<int>& table) {
  const std::string type = bytes == 16 ? "v4.u32" : bytes == 8 ? "v2.u32" : fmt::format("u{}", 8 * bytes);
  const std::string data = bytes == 16 ? "{%r4, %r5, %r6, %r7}" : bytes == 8 ? "{%r4, %r5}" : "%r4";
  const std::string access = operation == "st" ? fmt::format("@%p0 st.volatile.shared.{} [%r3], {}", type, data)
                             : operation == "ld"
                                 ? fmt::format("@%p0 ld.volatile.shared.{} {}, [%r3]", type, data)
                                 : fmt::format("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {}, [%r3]", data);
  return fmt::format(R"(.version 9.0
      .target sm_90
      .address_size 64
      .global .align 4 .s32 table[{}] = {{{}}};
      .visible .entry pattern(.param .u32 row) {{
        .reg .pred %p<1>; .reg .b32 %r<8>; .reg .b64 %rd<2>;
        .shared .align 128 .b8 cells[49152];
        ld.param.u32 %r0, [row]; mov.u32 %r1, %tid.x; mad.lo.u32 %r0, %r0, 32, %r1;
        mov.u64 %rd0, table; mad.wide.u32 %rd1, %r0, 4, %rd0; ld.global.u32 %r2, [%rd1];
        setp.ge.s32 %p0, %r2, 0; mov.u32 %r3, cells; add.u32 %r3, %r3, %r2;
        mov.u32 %r4, 0; mov.u32 %r5, 0; mov.u32 %r6, 0; mov.u32 %r7, 0;
        {};
        add.u32 %r4, %r4, %r5; add.u32 %r4, %r4, %r6; add.u32 %r4, %r4, %r7; st.global.u32 [%rd1], %r4;
        ret;
      }})",
                     table.size(), fmt::join(table, ","), access);
}

TEST_P(Counting, EveryMeasuredBankPatternMatches) {
  std::map<std::pair<std::string, std::uint32_t>, std::vector<BankPattern>> groups;
  for (const BankPattern& pattern : bank_patterns()) groups[{pattern.operation, pattern.bytes}].push_back(pattern);
  for (const auto& [access, patterns] : groups) {
    std::vector<int> table;
    for (const BankPattern& pattern : patterns)
      for (unsigned lane = 0; lane < 32; ++lane)
        table.push_back((pattern.mask >> lane & 1) != 0 ? static_cast<int>(pattern.addresses[lane]) : -1);
    const std::string source = pattern_kernel(access.first, access.second, table);
    for (std::size_t row = 0; row < patterns.size(); ++row)
      ASSERT_EQ(run(source, {"", "1", "32", {{"param_0", std::to_string(row)}}}).totals().shared_wavefronts,
                patterns[row].wavefronts)
          << access.first << ' ' << access.second << ", row " << row;
  }
}

TEST_P(Counting, VariedKernelsMatchNsightComputeOrSayThatTheyMayNot) {
  const std::vector<RecordedLaunch> launches = recorded_launches("varied_counters.json");
  std::size_t exact = 0;
  for (const RecordedLaunch& recorded : launches) {
    SCOPED_TRACE(recorded.text);
    const Result result = run_file(recorded.file, recorded.launch);
    EXPECT_EQ(result.findings(), std::vector<std::string>());
    if (!result.profile.inexact.empty()) continue;
    ++exact;
    EXPECT_EQ(differences(recorded, result.totals()), std::vector<std::string>());
  }
  EXPECT_GE(exact, 40U);
}

constexpr std::string_view questions = R"(
    __global__ void every_fourth(float* out) { __shared__ volatile float s[128]; out[threadIdx.x] = s[4 * threadIdx.x]; }
    __global__ void quads(float4* out, int apart) {
      __shared__ float4 s[256];
      for (int i = threadIdx.x; i < 256; i += 32) s[i] = out[i];
      __syncthreads();
      out[threadIdx.x] = s[threadIdx.x * apart];
    }
    __global__ void doubles(double* out, int pitch) {
      __shared__ double tile[32 * 33];
      tile[threadIdx.x * pitch + threadIdx.y] = threadIdx.x;
      __syncthreads();
      out[threadIdx.y * 32 + threadIdx.x] = tile[threadIdx.y * pitch + threadIdx.x];
    }
    __global__ void parity(int* out, int unit) { if (threadIdx.x / unit % 2) out[threadIdx.x] = 1; else atomicAdd(out, 1); }
    __global__ void matrix(float* out, int across, int down, int shift) { out[threadIdx.x * across + threadIdx.y * down + shift] = 1; }
    __global__ void stripes(unsigned char* out) { out[blockIdx.x * 32 + threadIdx.x] = 1; }
)";

/// The wavefronts of a request of that kind, on average.
std::uint64_t wavefronts_each(const Result& result, std::uint64_t Counts::* requests) {
  Counts sum;
  for (const Counts& counts : result.profile.instructions)
    if (counts.*requests > 0) sum += counts;
  return sum.shared_wavefronts / sum.*requests;
}

TEST_P(Counting, QuestionsAboutBanks) {
  const Counts strided = run(questions, {"every_fourth", "2", "32"}).totals();
  EXPECT_EQ(strided.shared_wavefronts, 8U);
  EXPECT_EQ(strided.shared_ideal_wavefronts, 2U);

  const Result neighbours = run(questions, {"quads", "1", "32", {{"apart", "1"}, {"out", "f32[1024]"}}});
  EXPECT_EQ(wavefronts_each(neighbours, &Counts::shared_load_requests), 4U);
  EXPECT_EQ(neighbours.totals().shared_wavefronts, neighbours.totals().shared_ideal_wavefronts);
  EXPECT_EQ(wavefronts_each(run(questions, {"quads", "1", "32", {{"apart", "8"}, {"out", "f32[1024]"}}}),
                            &Counts::shared_load_requests),
            32U);

  const Result plain = run(questions, {"doubles", "1", "32,32", {{"pitch", "32"}}});
  EXPECT_EQ(wavefronts_each(plain, &Counts::shared_store_requests), 32U);
  EXPECT_EQ(wavefronts_each(plain, &Counts::shared_load_requests), 2U);
  EXPECT_EQ(
      wavefronts_each(run(questions, {"doubles", "1", "32,32", {{"pitch", "33"}}}), &Counts::shared_store_requests),
      2U);
}

TEST_P(Counting, LoadsFromOneBaseAreEachCheckedAndCounted) {
  // Lane l reads words stride * l + 0, 1 and 40. The selected block is checked load by load, the others all at once.
  constexpr std::string_view source = R"(__global__ void k(int* out, int stride, int filled, int lanes) {
    __shared__ int s[200];
    _Pragma("unroll 1") for (int i = threadIdx.x; i < filled; i += 32) s[i] = i;
    __syncthreads();
    volatile int* mine = s + stride * threadIdx.x;
    if (threadIdx.x < lanes) {
      const int a = mine[0], b = mine[1];
      const int c = mine[40];
      out[blockIdx.x * 32 + threadIdx.x] = a + 1000 * b + 1000000 * c;
    }
  })";
  std::mt19937 random(5);
  for (int round = 0; round < 60; ++round) {
    const int stride = static_cast<int>(random() % 9);
    const int filled = round % 3 == 0 ? 200 : static_cast<int>(100 + random() % 100);
    const int lanes = round % 2 == 0 ? 32 : static_cast<int>(1 + random() % 32);
    SCOPED_TRACE(fmt::format("stride {}, filled {}, lanes {}", stride, filled, lanes));
    const Result result = run(source, {.grid = "3",
                                       .block = "32",
                                       .arguments = {{"out", "i32[96]"},
                                                     {"stride", std::to_string(stride)},
                                                     {"filled", std::to_string(filled)},
                                                     {"lanes", std::to_string(lanes)}},
                                       .run = {.selected_block = 2}});
    const int per_row = stride == 0 ? 32 : 32 / std::gcd(stride, 32);
    EXPECT_EQ(result.totals().shared_wavefronts, 3 * ((filled + 31) / 32 + 3 * ((lanes + per_row - 1) / per_row)));
    const int last = stride * (lanes - 1) + 40;
    EXPECT_EQ(result.findings().empty(), last < filled);
    EXPECT_EQ(std::ranges::count(result.findings(), "out-of-bounds:8"), last >= 200);
    for (const Finding& finding : result.profile.findings)
      EXPECT_TRUE(finding.severity == Severity::advice || finding.block == 0);
    const std::vector<int> out = result.read<int>("out");
    for (int i = 0; i < 96 && last < filled; ++i)
      ASSERT_EQ(out[i], i % 32 < lanes ? stride * (i % 32) * 1001001 + 1000 + 40000000 : 0);
  }
}

TEST_P(Counting, QuestionsAboutBranchesAndSectors) {
  EXPECT_EQ(run(questions, {"parity", "1", "64", {{"unit", "1"}}}).totals().divergent_branches, 2U);
  EXPECT_EQ(run(questions, {"parity", "1", "64", {{"unit", "32"}}}).totals().divergent_branches, 0U);
  const auto sectors_each = [](const char* across, const char* down, const char* shift) {
    const Counts totals =
        run(questions,
            {"matrix", "1", "32,32", {{"out", "f32[32,1024]"}, {"across", across}, {"down", down}, {"shift", shift}}})
            .totals();
    return totals.global_store_sectors / totals.global_store_requests;
  };
  EXPECT_EQ(sectors_each("1024", "1", "0"), 32U);
  EXPECT_EQ(sectors_each("1", "1024", "0"), 4U);
  EXPECT_EQ(sectors_each("1", "1024", "1"), 5U);
}

TEST_P(Counting, Thread3And5IsLane19OfWarp2) {
  MemoryCanvas canvas;
  const Result result =
      run(questions, {.kernel = "matrix",
                      .grid = "1",
                      .block = "16,16",
                      .arguments = {{"out", "f32[16,100]"}, {"across", "1"}, {"down", "100"}, {"shift", "0"}},
                      .run = {.canvas = &canvas, .selected_block = 0}});
  EXPECT_EQ(canvas.writers.at(503), 1U + 83);
  const BlockLog& log = result.profile.log;
  const auto store = std::ranges::find_if(
      log.steps, [](const Step& step) { return step.warp == 2 && step.access != Step::no_access; });
  ASSERT_NE(store, log.steps.end());
  EXPECT_EQ(log.accesses[store->access].addresses[19], ptx::buffer_address(0) + 503 * sizeof(float));
  EXPECT_EQ((std::bit_cast<std::array<float, 4>>(log.accesses[store->access].values[19])[0]), 1);
}

TEST_P(Counting, TheWriterMapShowsGapsAndOverlaps) {
  MemoryCanvas canvas;
  run(questions, {.kernel = "stripes",
                  .grid = "2",
                  .block = "40",
                  .arguments = {{"out", "u32[20]:zeros"}},
                  .run = {.canvas = &canvas}});
  EXPECT_THAT(canvas.touches, ::testing::ElementsAre(1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0));
  EXPECT_EQ(canvas.writers[19], 0U);
}

TEST_P(Counting, EveryRunStartsFromPristineInputs) {
  for (int round = 0; round < 3; ++round) {
    const Result result =
        run_file("kernels/global_memory.cu",
                 {"saxpy", "1", "32", {{"n", "32"}, {"a", "2"}, {"x", "f32[32]:ones"}, {"y", "f32[32]:ones"}}});
    EXPECT_THAT(result.read<float>("y"), ::testing::Each(3));
  }
}

}  // namespace
}  // namespace warpscope::testing
