#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "analysis/launch_tree.hpp"
#include "cpu/cpu_engine.hpp"
#include "engines/memory_canvas.hpp"
#include "support/analyze.hpp"

namespace warpscope::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class DeviceRuntime : public OnEngine {
 protected:
  static Result launch(std::string_view source, const std::string& kernel, const std::string& grid,
                       const std::string& block, std::map<std::string, std::string> arguments,
                       RunOptions options = {}) {
    return run(source,
               {.kernel = kernel, .grid = grid, .block = block, .arguments = std::move(arguments), .run = options});
  }
};
WARPSCOPE_ON_BOTH_ENGINES(DeviceRuntime);

std::vector<std::string> outline(const LaunchTree& tree) {
  std::vector<std::string> rows;
  rows.reserve(tree.launches.size());
  for (const TreeLaunch& launch : tree.launches) rows.push_back(std::string(launch.depth, ' ') + launch_text(launch));
  return rows;
}

constexpr std::string_view families = R"(#include <cstdio>
__device__ int turns;
__global__ void mark(int* order, int who) { order[turns++] = who; }
__global__ void middle(int* order) {
  mark<<<1, 1, 0, cudaStreamTailLaunch>>>(order, 3);
  mark<<<1, 1>>>(order, 2);
}
__global__ void ordered(int* order) {
  mark<<<1, 1, 0, cudaStreamTailLaunch>>>(order, 5);
  cudaStream_t first, second;
  cudaEvent_t done;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  cudaEventCreateWithFlags(&done, cudaEventDisableTiming);
  order[turns++] = 1;
  middle<<<1, 1, 0, first>>>(order);
  cudaEventRecord(done, first);
  cudaStreamWaitEvent(second, done, 0);
  mark<<<1, 1, 0, second>>>(order, 4);
  cudaStreamDestroy(first), cudaStreamDestroy(second), cudaEventDestroy(done);
}
struct Row { int* out; char step; double scale; };
__global__ void fill(Row row) {
  extern __shared__ int stage[];
  stage[threadIdx.x] = threadIdx.x * row.step * row.scale;
  __syncthreads();
  row.out[blockIdx.x * blockDim.x + threadIdx.x] += stage[threadIdx.x ^ 1];
}
__global__ void rows(int* out, int width) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  fill<<<2, width / 2, width * 2>>>(Row{out + row * width, char(row), 2.0});
}
__global__ void mistakes(int* out) {
  mark<<<1, 2048>>>(out, 0);
  out[0] = cudaPeekAtLastError();
  printf("%s: %s\n", cudaGetErrorName(cudaPeekAtLastError()), cudaGetErrorString(cudaPeekAtLastError()));
  out[1] = cudaGetLastError();
  out[2] = cudaGetLastError();
  __shared__ int mine[4];
  mark<<<1, 1>>>(mine + out[2], 0);
  cudaEvent_t timed;
  out[3] = cudaEventCreateWithFlags(&timed, cudaEventDefault);
}
__global__ void copies(int* out, int* in) {
  mark<<<1, 1>>>(in, 7);
  cudaMemsetAsync(out, 1, 12);
  cudaMemcpyAsync(out + 1, in, 4, cudaMemcpyDeviceToDevice);
  cudaMemcpy2DAsync(out + 3, 8, in + 1, 4, 4, 2, cudaMemcpyDeviceToDevice);
}
)";

TEST_P(DeviceRuntime, StreamsAndTailLaunchesOrderTheTree) {
  const Result result = launch(families, "ordered", "1", "1", {{"order", "i32[5]"}, {"turns", "0"}});
  EXPECT_THAT(result.findings(), IsEmpty());
  EXPECT_THAT(result.read<int>("order"), ElementsAre(1, 2, 3, 4, 5));
  const LaunchTree& tree = *result.profile.tree;
  EXPECT_THAT(outline(tree), ElementsAre("ordered<<<1, 1>>>", " middle<<<1, 1>>>", "  mark<<<1, 1>>>",
                                         "  mark<<<1, 1>>>", " mark<<<1, 1>>>", " mark<<<1, 1>>>"));
  EXPECT_EQ(tree.launches[3].parent, 1);
  EXPECT_EQ(origin_text(tree, tree.launches[3]), "line 5, thread 0 of block 0, tail launch");
  EXPECT_EQ(tree.depth, 2);
}

TEST_P(DeviceRuntime, ChildrenAreCountedAndTheirWritesAreTheirAncestors) {
  MemoryCanvas canvas;
  for (int again = 0; again < 2; ++again) {
    const Result result =
        launch(families, "rows", "2", "3", {{"out", "i32[384]"}, {"width", "64"}}, {.canvas = &canvas});
    EXPECT_THAT(result.findings(), IsEmpty());
    const std::vector<int> out = result.read<int>("out");
    for (int i = 0; i < 384; ++i) {
      ASSERT_EQ(out[i], ((i % 32) ^ 1) * (i / 64) * 2) << i;
      ASSERT_EQ(canvas.writers[i], 1 + i / 64) << i;
    }
    EXPECT_THAT(canvas.touches, Each(1));
    const LaunchTree& tree = *result.profile.tree;
    ASSERT_EQ(tree.count, 7);
    EXPECT_EQ(tree.warps, 2 + 6 * 2);
    EXPECT_EQ(tree.launches[6].by_block, 1);
    EXPECT_EQ(tree.launches[6].totals.global_load_sectors, 8);
    EXPECT_EQ(result.profile.bytes_written[0], 384 * 4);
  }
}

TEST_P(DeviceRuntime, AChildsFaultNamesItsLaunchAndLine) {
  const Result result = launch(families, "rows", "1", "3", {{"out", "i32[191]"}, {"width", "64"}});
  ASSERT_THAT(result.findings(), ElementsAre("out-of-bounds:27"));
  const Finding& finding = result.profile.findings[0];
  EXPECT_THAT(finding.message, HasSubstr("In launch 3, fill<<<2, 32, 128>>>: Thread 31 of block 1 reads out[191]"));
  EXPECT_EQ(finding.thread, 2);
}

TEST_P(DeviceRuntime, ABadLaunchGivesItsErrorAndAFinding) {
  const Result result = launch(families, "mistakes", "1", "1", {{"out", "i32[4]"}});
  EXPECT_THAT(result.read<int>("out"), ElementsAre(9, 9, 0, 1));  // As on an H100.
  EXPECT_EQ(result.profile.output, "cudaErrorInvalidConfiguration: invalid configuration argument\n");
  ASSERT_THAT(result.findings(), ElementsAre("failed-launch:34", "failed-launch:40"));
  EXPECT_THAT(result.profile.findings[0].message, HasSubstr("block.x is 2048"));
  EXPECT_THAT(result.profile.findings[1].message, HasSubstr("the parent's shared memory"));
}

TEST_P(DeviceRuntime, CopiesWaitForEarlierLaunches) {
  const Result result =
      launch(families, "copies", "1", "1", {{"out", "i32[6]"}, {"in", "i32[3]:iota"}, {"turns", "0"}});
  EXPECT_THAT(result.findings(), IsEmpty());
  EXPECT_THAT(result.read<int>("out"), ElementsAre(0x01010101, 7, 0x01010101, 1, 0, 2));
}

constexpr std::string_view recursions = R"(
__global__ void sort(int* data, int left, int right) {
  if (left >= right) return;
  int split = left;
  for (int i = left; i <= right; ++i)
    if (data[i] < data[right] || i == right) {
      const int held = data[i];
      data[i] = data[split], data[split++] = held;
    }
  sort<<<1, 1, 0, cudaStreamFireAndForget>>>(data, left, split - 2);
  sort<<<1, 1, 0, cudaStreamFireAndForget>>>(data, split, right);
}
__global__ void endless(int* out) { endless<<<1, 1024>>>(out); }
)";

TEST_P(DeviceRuntime, ARecursiveSortSorts) {
  std::mt19937 random(1);
  for (int round = 0; round < 4; ++round) {
    const std::uint32_t count = 1 + random() % 200;
    const Result result =
        launch(recursions, "sort", "1", "1",
               {{"data", fmt::format("i32[{}]:random", count)}, {"left", "0"}, {"right", fmt::to_string(count - 1)}});
    std::vector<int> sorted(count);
    std::memcpy(sorted.data(), result.launch.buffers[0].contents->data(), count * sizeof(int));
    std::ranges::sort(sorted);
    EXPECT_EQ(result.read<int>("data"), sorted);
  }
}

TEST_P(DeviceRuntime, EndlessRecursionIsStopped) {
  const Result result = launch(recursions, "endless", "1", "1024", {{"out", "i32[1]"}});
  EXPECT_THAT(result.findings(), ElementsAre("step-limit:13"));
  EXPECT_FALSE(result.profile.complete);
}

constexpr std::string_view heaps = R"(#include <cstdlib>
struct Shape { __device__ virtual int area() const = 0; __device__ virtual ~Shape() {} };
struct Square : Shape { int side; __device__ Square(int s) : side(s) {} __device__ int area() const { return side * side; } };
__global__ void churn(int* damaged, int rounds) {
  const unsigned me = blockIdx.x * blockDim.x + threadIdx.x;
  for (int round = 0; round < rounds; ++round) {
    const unsigned count = 1 + (me * 2654435761u + round * 40503u) % 997;
    volatile unsigned* block = new unsigned[count];
    if (!block || (size_t)block % 16) { damaged[me] = -1; return; }
    for (unsigned i = 0; i < count; i += 37) block[i] = me + i;
    block[count - 1] = me + count - 1;
    __syncthreads();
    for (unsigned i = 0; i < count; i += 37) damaged[me] += block[i] != me + i;
    damaged[me] += block[count - 1] != me + count - 1;
    delete[] block;
  }
}
__global__ void limits(int* out) {
  void* volatile most = malloc(6 << 20);
  void* volatile more = malloc(3 << 20);
  out[0] = most != nullptr, out[1] = more != nullptr;
  free(most), free(more);
  more = malloc(3 << 20);
  out[2] = more != nullptr;
  Shape* volatile shape = new Square(7);
  out[3] = shape->area();
  delete shape;
}
__global__ void twice(int* out) {
  void* volatile block = malloc(8);
  free(block);
  free(block);
}
)";

TEST_P(DeviceRuntime, HeapBlocksNeverOverlapAndAreReused) {
  // In all they ask for six times the heap.
  const Result result = launch(heaps, "churn", "4", "128", {{"damaged", "i32[512]"}, {"rounds", "50"}});
  EXPECT_THAT(result.findings(), IsEmpty());
  EXPECT_THAT(result.read<int>("damaged"), Each(0));
}

TEST_P(DeviceRuntime, TheHeapHoldsEightMebibytesAndIsEmptyInEachRun) {
  for (int again = 0; again < 3; ++again)
    EXPECT_THAT(launch(heaps, "limits", "1", "1", {{"out", "i32[4]"}}).read<int>("out"), ElementsAre(1, 0, 1, 49));
}

TEST_P(DeviceRuntime, ASecondFreeIsAFinding) {
  EXPECT_THAT(launch(heaps, "twice", "1", "1", {{"out", "i32[1]"}}).findings(), ElementsAre("assert:32"));
}

TEST(LiveEngine, KeepsTheHeapBetweenKernels) {
  constexpr std::string_view source = R"(
__global__ void make(int** slot) { *slot = new int(41); }
__global__ void add(int** slot) { **slot += 1; }
__global__ void take(long* slot) { int* block = (int*)*slot; *slot = *block; delete block; })";
  std::uint64_t slot = 0;
  const std::vector<LiveArray> arrays{{ptx::buffer_address(0), std::as_writable_bytes(std::span(&slot, 1))}};
  const std::unique_ptr<Engine> engine = cpu::make_live_engine(arrays);
  for (const char* kernel : {"make", "add", "take"}) {
    const Result compiled = analyze_text(source, {kernel, "1", "1", {{"slot", "u64[1]"}}});
    EXPECT_THAT(engine->run(compiled.program, {.parameters = compiled.launch.parameters}, {}, {}).findings, IsEmpty());
  }
  EXPECT_EQ(slot, 42);
}

TEST_P(DeviceRuntime, AChildSeesItsParentsHeap) {
  const Result result = launch(R"(
__global__ void child(int* out, int* block) { out[0] = *block; out[1] = cudaFree(block); }
__global__ void parent(int* out) {
  int* block = nullptr;
  out[2] = cudaMalloc(&block, 1 << 30);
  cudaMalloc(&block, 4);
  *block = 42;
  child<<<1, 1>>>(out, block);
})",
                               "parent", "1", "1", {{"out", "i32[3]:ones"}});
  EXPECT_THAT(result.read<int>("out"), ElementsAre(42, 0, 2));
}

}  // namespace
}  // namespace warpscope::testing
