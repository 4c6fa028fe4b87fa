#include "analysis/capture.hpp"

#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "analyzer/captured_launch.hpp"
#include "analyzer/timing.hpp"
#include "base/files.hpp"
#include "base/paths.hpp"
#include "support/analyze.hpp"
#include "support/bytes_of.hpp"
#include "support/message.hpp"

namespace warpscope::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr std::string_view source = R"(
struct Matrix { int rows; float scale; float** row; };
struct Node { int value; Node* next; };
__constant__ int offsets[2];
__device__ int* counter;
__device__ int table[4];
__global__ void scale(const float* in, float* out, int n, float by) {
  if (threadIdx.x < n) out[threadIdx.x] = by * in[threadIdx.x];
}
__global__ void gather(const Matrix* m, float* out) {
  if (threadIdx.x < m->rows) out[threadIdx.x] = m->scale * m->row[threadIdx.x][1];
}
__global__ void total(Node* head, int* out) {
  for (; head; head = head->next) *out += head->value;
}
__global__ void globals(int* alias, int* out) {
  *alias = 7;
  __threadfence();
  *out = *counter + offsets[1] + ((volatile int*)table)[2];
}
__global__ void copy(const int* in, int* out) { out[threadIdx.x] = in[threadIdx.x]; }
__global__ void count(int* begin, int* end, int* out) { *out = end - begin; }
__global__ void sample(cudaTextureObject_t image, float* out) { *out = tex2D<float>(image, 1.0f, 1.5f); }
)";

/// Where a GPU's allocations lie.
constexpr std::uint64_t address(std::uint64_t allocation) { return 0x7f3a'0000'0000 + allocation * 0x1'0000; }

template <typename T>
Capture::Memory memory(std::uint64_t at, const std::vector<T>& values, const std::string& symbol = "") {
  return {symbol, at, bytes_of(values)};
}

template <typename... T>
std::vector<Bytes> parameters(T... values) {
  return {*bytes_of(std::vector{values})...};
}

class Captured : public OnEngine {
 protected:
  Result run(const Capture& capture, LaunchRequest changes = {}) {
    changes.capture = std::make_shared<Capture>(capture);
    Result result{analyzer_.analyze({.source = {.file = file_, .kernel = kernel_name(capture)}, .launch = changes})};
    for (std::uint32_t i = 0; const Buffer& buffer : result.launch.buffers)
      analyzer_.engine().read(i++, 0, result.buffers[buffer.name] = Bytes(buffer.contents->size()));
    return result;
  }

  const Capture scaling{
      .symbol = "_Z5scalePKfPfif",
      .block = {4},
      .parameters = parameters(address(0) + 8, address(1), 3, 0.1F),
      .memory = {memory<float>(address(0), {0, 0, 10, 20, 30}), memory<float>(address(1), {1, 1, 1, 1})}};

 private:
  TemporaryFolder folder_;
  std::filesystem::path file_ = folder_.write("kernels.cu", source);
  Analyzer analyzer_{GetParam() == EngineChoice::cpu ? EngineChoice::cpu : EngineChoice::automatic};
};
WARPSCOPE_ON_BOTH_ENGINES(Captured);

TEST_P(Captured, APointerIntoAnAllocationKeepsItsPlaceAndItsBounds) {
  const Result result = run(scaling);
  EXPECT_THAT(result.read<float>("out"), ElementsAre(0.1F * 10, 0.1F * 20, 0.1F * 30, 1));
  EXPECT_THAT(result.findings(), IsEmpty());
  EXPECT_THAT(result.defaulted, IsEmpty());
  EXPECT_EQ(result.stated.arguments,
            (ArgumentValues{{"in", "captured, in (in-2)"}, {"out", "captured f32[4]"}, {"n", "3"}, {"by", "0.1"}}));
  EXPECT_THAT(run(scaling, {.arguments = {{"n", "4"}}}).findings(), ElementsAre("out-of-bounds:8"));
}

TEST_P(Captured, APointerIntoAnAllocationCanBeTimedOnAGpu) {
  const Result result = run(scaling);
  if (result.ran_on_gpu) {
    EXPECT_GT(time_launch(result, 0, {}).median_ms, 0);
  } else {
    EXPECT_THAT([&] { time_launch(result, 0, {}); }, refuses_with("only on a GPU"));
  }
}

TEST_P(Captured, WhatARequestStatesWins) {
  EXPECT_THAT(run(scaling, {.block = Dim3{2}, .arguments = {{"by", "2"}}}).read<float>("out"),
              ElementsAre(20, 40, 1, 1));
  EXPECT_THAT(run(scaling, {.arguments = {{"in", "f32[3]:ones"}, {"out", "f32[3]"}}}).read<float>("out"),
              ElementsAre(0.1F, 0.1F, 0.1F));
  EXPECT_EQ(run(scaling, run(scaling).stated).buffers, run(scaling).buffers);
}

TEST_P(Captured, PointersInBuffersAreFollowedAndNamed) {
  struct Matrix {
    int rows;
    float scale;
    std::uint64_t row;
  };
  const Result result =
      run({.symbol = "_Z6gatherPK6MatrixPf",
           .block = {32},
           .parameters = parameters(address(0), address(1)),
           .memory = {memory<Matrix>(address(0), {{3, 2, address(2)}}), memory<float>(address(1), {0, 0, 0}),
                      memory<std::uint64_t>(address(2), {address(3), address(4), address(3) + 8}),
                      memory<float>(address(3), {1, 2, 3, 4}), memory<float>(address(4), {5, 6})}});
  EXPECT_THAT(result.read<float>("out"), ElementsAre(4, 12, 8));
  EXPECT_EQ(result.launch.buffers.back().name, "m->row[1]");
  EXPECT_EQ(result.launch.buffers.back().type, ElementType::f32);
  EXPECT_THAT([&] { native_job(result, {}); }, refuses_with("pointers inside buffers"));
}

TEST_P(Captured, AnyLinkedListOverAnyAllocationsAddsUp) {
  struct Node {
    std::int64_t value;
    std::uint64_t next;
  };
  std::mt19937 random(1);
  for (const std::uint32_t pools : {1, 3, 40}) {
    const std::uint32_t each = 120 / pools;
    std::vector<std::uint32_t> order(120);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random);
    std::vector nodes(pools, std::vector<Node>(each));
    std::uint64_t head = 0;
    for (const std::uint32_t i : order) {
      nodes[i / each][i % each] = {i + 1, head};
      head = address(1 + i / each) + i % each * sizeof(Node);
    }
    Capture capture{.symbol = "_Z5totalP4NodePi",
                    .parameters = parameters(head, address(0)),
                    .memory = {memory<int>(address(0), {0})}};
    for (std::uint32_t pool = 0; pool < pools; ++pool) capture.memory.push_back(memory(address(1 + pool), nodes[pool]));
    EXPECT_THAT(run(capture).read<int>("out"), ElementsAre(120 * 121 / 2)) << pools;
  }
}

TEST_P(Captured, VariablesHaveTheirValuesAndCanBePointedAt) {
  const Capture capture{.symbol = "_Z7globalsPiS_",
                        .parameters = parameters(address(4) + 8, address(0)),
                        .memory = {memory<int>(address(0), {0}), memory<int>(address(1), {100}),
                                   memory<int>(address(2), {1, 20}, "offsets"),
                                   memory<std::uint64_t>(address(3), {address(1)}, "counter"),
                                   memory<int>(address(4), {0, 0, 0, 0}, "table")}};
  EXPECT_THAT(run(capture).read<int>("out"), ElementsAre(127));
  EXPECT_THAT(run(capture, {.arguments = {{"offsets", "i32[2]:ones"}}}).read<int>("out"), ElementsAre(108));
  EXPECT_THAT([&] { native_job(run(capture), {}); }, refuses_with("or to variables"));
}

TEST_P(Captured, NumbersThatLookLikeAPointerStayAsTheyAre) {
  const Result result =
      run({.symbol = "_Z4copyPKiPi",
           .block = {2},
           .parameters = parameters(address(0), address(1)),
           .memory = {memory<std::uint64_t>(address(0), {address(1)}), memory<int>(address(1), {0, 0})}});
  EXPECT_THAT(result.read<std::uint64_t>("out"), ElementsAre(address(1)));
}

TEST_P(Captured, AnEndIsToldFromTheStartOfTheNextAllocation) {
  const std::uint64_t border = address(0) + 512;
  const Result result = run({.symbol = "_Z5countPiS_S_",
                             .parameters = parameters(address(0), border, border),
                             .memory = {memory(address(0), std::vector<int>(128)), memory<int>(border, {0})}});
  EXPECT_THAT(result.read<int>("out"), ElementsAre(128));
}

TEST_P(Captured, AHostPointerFaults) {
  Capture capture = scaling;
  capture.parameters[0] = parameters(std::uint64_t{0x5555'5555'0000})[0];
  const Result result = run(capture);
  EXPECT_EQ(result.stated.arguments.at("in"), "0x555555550000, not device memory");
  EXPECT_THAT(result.findings(), ElementsAre("out-of-bounds:8"));
}

TEST_P(Captured, ATextureKeepsItsTexelsAndSettings) {
  const Capture capture{.symbol = "_Z6sampleyPf",
                        .parameters = parameters(std::uint64_t{1}, address(0)),
                        .memory = {memory<float>(address(0), {0})},
                        .textures = {{{.handle = 1,
                                       .element = static_cast<int>(ElementType::f32),
                                       .size = {2, 2},
                                       .address_mode = 1,
                                       .address_mode_down = 1,
                                       .is_linear = 1},
                                      bytes_of<float>({1, 2, 4, 8})}}};
  EXPECT_THAT(run(capture).read<float>("out"), ElementsAre(6));
  EXPECT_THAT(run(capture, {.arguments = {{"image.filter", "point"}}}).read<float>("out"), ElementsAre(8));
}

TEST_P(Captured, OtherParametersAreRefused) {
  Capture capture = scaling;
  capture.parameters.pop_back();
  EXPECT_THAT([&] { run(capture); }, refuses_with("has other parameters; run the program again"));
}

TEST_P(Captured, AFileGivesTheSameLaunchAndAnyPartOfOneIsRefused) {
  const TemporaryFolder folder;
  write_capture(scaling, folder.path() / "whole");
  EXPECT_EQ(run(*read_capture(folder.path() / "whole")).buffers, run(scaling).buffers);
  const std::string whole = read_file(folder.path() / "whole", 1 << 20);
  for (std::size_t size = 0; size < whole.size(); ++size)
    EXPECT_THROW(read_capture(folder.write("part", whole.substr(0, size))), InputError) << size;
}

/// The file is never made again.
TEST(SavedCapture, OneOfVersion1StillOpens) {
  const std::shared_ptr<const Capture> capture = read_capture(data_dir() / "tests/data/saved/launch_v1.capture");
  EXPECT_EQ(kernel_name(*capture), "gather<1>");
  EXPECT_EQ(capture->block, Dim3{32});
  EXPECT_EQ(capture->parameters.size(), 2);
  // Two variables, `out`, the matrix, its table of rows, and the rows' two allocations.
  EXPECT_EQ(capture->bytes(), 8 + 8 + 16 + 16 + 24 + 24 + 8);
}

}  // namespace
}  // namespace warpscope::testing
