#include <gmock/gmock.h>

#include "analysis/device_profiles.hpp"
#include "analyzer/timing.hpp"
#include "support/analyze.hpp"
#include "support/message.hpp"

namespace warpscope::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::FieldsAre;

constexpr std::string_view source = R"(
struct Job { int first, count; float* data; };
__device__ int used;
__device__ Job kept;
__device__ struct { int* at; int step; } cursor = {&used, 1};
__global__ void fill(int first, int count, float* out, Job job) {
  if (threadIdx.x < count) out[first + threadIdx.x] = *job.data + *kept.data;
}
__global__ void append(int* out) { out[atomicAdd(&used, 1)] = 1; printf("%d\n", 1000000); }
__global__ void advance() { *cursor.at += cursor.step; }
__global__ void wait(volatile int* flag) { while (*flag == 0) {} }
__global__ void take(void** out) { *out = malloc(1 << 20); }
__global__ void sample(cudaTextureObject_t image, float* out) { *out = tex2D<float>(image, 0, 0); }
)";

/// Making a job needs only ptxas.
gpu::NativeJob job_of(const Analysis& analysis, bool drives_display = false) {
  return native_job(analysis, {.limits = device_profile("").limits, .has_watchdog = drives_display});
}

auto attempt(const Case& launch) {
  return [launch] { job_of(analyze_text(source, launch)); };
}

TEST(Unprobed, OnlyAWholeCleanRunVouchesForOne) {
  const Case clean{"fill", "2", "32", {{"count", "8"}, {"out", "f32[8]"}}};
  EXPECT_NO_THROW(attempt(clean)());
  EXPECT_THAT(attempt({"fill", "2", "32", {{"count", "9"}, {"out", "f32[8]"}}}),
              refuses_with("error finding, at line 7"));
  EXPECT_THAT(attempt({"wait", "1", "1", {{"flag", "i32[1]"}}, 0, false, {.step_limit = 1000}}),
              refuses_with("error finding"));
  Case partial = clean;
  partial.run = {.selected_block = 0, .only_selected_block = true};
  EXPECT_THAT(attempt(partial), refuses_with("only a part"));

  Result slow = analyze_text(source, clean);
  slow.profile.analysis_ms = 1001;
  EXPECT_NO_THROW(job_of(slow));
  EXPECT_THAT([&] { job_of(slow, true); }, refuses_with("drives a display"));
}

TEST(Unprobed, WhatWouldGoOtherwiseWithoutTheEnginesIsRefused) {
  EXPECT_THAT(attempt({"take", "1", "1"}), refuses_with("malloc"));
  EXPECT_THAT(attempt({"sample", "1", "1"}), refuses_with("textures"));
  EXPECT_THAT(attempt({"advance", "1", "1", {{"cursor.step", "2"}}}), refuses_with("starts with an address"));
  EXPECT_NO_THROW(attempt({"advance", "1", "1"})());
  EXPECT_THAT(
      [] { job_of(analyze_text("__global__ void a() {}\n__global__ void b() { a<<<1, 1>>>(); }", {"b", "1", "1"})); },
      refuses_with("launches other kernels"));
}

TEST(Unprobed, TypesSayWhichWordsArePointers) {
  // 0 and 8200, side by side, spell the address of the first buffer.
  const Result result = analyze_text(
      source, {"fill", "1", "32", {{"first", "0"}, {"count", "8200"}, {"job.first", "0"}, {"job.count", "8200"}}});
  EXPECT_THAT(job_of(result).pointers, ElementsAre(FieldsAre(0, 8), FieldsAre(0, 24), FieldsAre(1, 8)));
}

TEST(Unprobed, EachRunOnAGpuStartsAfreshWhateverItPrints) {
  const Result result = analyze_text(source, {"append", "1", "32", {{"out", "i32[64]"}}}, EngineChoice::automatic);
  EXPECT_THAT(job_of(result).device_variables, ::testing::Contains("used"));
  if (!result.ran_on_gpu) GTEST_SKIP() << "the rest needs a GPU";
  gpu::NativeKernel kernel(native_job(result, gpu::survey().gpus[0]));
  for (int run = 0; run < 2; ++run) {
    kernel.reset(nullptr);
    kernel.launch(nullptr);
    ASSERT_EQ(kernel.read(0, nullptr), result.buffers.at("out"));
  }
  EXPECT_LT(time_launch(result, 0, {}).highest_ms, 1000);
}

}  // namespace
}  // namespace warpscope::testing
