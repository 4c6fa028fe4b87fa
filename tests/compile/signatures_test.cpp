#include <cstring>

#include "base/paths.hpp"
#include "compile/cache.hpp"
#include "compile/project.hpp"

namespace warpscope::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

using Signatures = Project;

constexpr std::string_view typed_kernel = R"(#include <cuda_fp16.h>
struct Base { char tag; };
struct Job : Base { double scale; const int* rows; float weights[3]; Job* next; };
__constant__ float taps[2][5];
extern "C" __global__ void k(bool on, const float4* __restrict__ in, Job job, size_t n, __half h, int) {
  __shared__ double tile[4][33];
  tile[n][on] = taps[n][n] + in->x;
  __syncthreads();
  job.next->scale = tile[1][n];
})";

TEST_F(Signatures, NamesTypesAndLayoutComeFromTheCompiler) {
  const auto module = open(typed_kernel);
  std::vector<std::string> described;
  const auto describe = [&](const Field& field, std::uint32_t offset) {
    described.push_back(fmt::format("{} {} @{}", field.type, field.name, offset));
  };
  const std::vector<Field>& parameters = module->kernels.at(0).parameters;
  for (std::size_t i = 0; const ptx::Parameter& place : ptx::lower(module->ptx, "k", {}).parameters)
    describe(parameters.at(i++), place.offset);
  for (const Field& member : parameters.at(2).members) describe(member, member.offset);
  EXPECT_THAT(described, ElementsAre("bool on @0", "const float4* in @8", "Job job @16", "size_t n @64", "__half h @72",
                                     "int param_5 @76", "char tag @0", "double scale @8", "const int* rows @16",
                                     "float[3] weights @24", "Job* next @40"));
  EXPECT_EQ(parameters[1].element, ElementType::f32);
  EXPECT_EQ(parameters[1].item_bytes, 16U);
  EXPECT_EQ(parameters[4].element, ElementType::f16);

  EXPECT_THAT(module->declaration("taps")->field.dimensions, ElementsAre(2, 5));
  const auto tile = std::ranges::find(module->declarations, "tile", [](const Declaration& d) { return d.field.name; });
  ASSERT_NE(tile, module->declarations.end());
  EXPECT_THAT(tile->field.dimensions, ElementsAre(4, 33));
  EXPECT_EQ(tile->field.item_bytes, 8U);
  EXPECT_EQ(tile->line, 6U);
  EXPECT_EQ(tile->file, request.file);
}

TEST_F(Signatures, StaticNamespacedAndOverloadedKernels) {
  for (const std::string_view host : {"", "int main() { hidden<<<1, 1>>>(0); local<<<1, 1>>>(0); }"}) {
    const auto module = open(fmt::format("{}\n{}", R"(namespace { __global__ void hidden(int* a) {} }
static __global__ void local(int* b) {}
namespace fast { __global__ void add(int* c) {} __global__ void add(const float* d, int n) {} })",
                                         host));
    EXPECT_THAT(names(*module), ElementsAre("hidden", "local", "fast::add(int*)", "fast::add(float const*, int)"));
    const auto first_parameter = [&](const std::string& name) {
      return find_kernel(*module, {.kernel = name}).parameters[0].name;
    };
    EXPECT_EQ(first_parameter(""), "a");
    EXPECT_EQ(first_parameter("local"), "b");
    EXPECT_EQ(first_parameter("add(const float *,int)"), "d");
    EXPECT_THAT([&] { first_parameter("add"); }, refuses_with("could be"));
    EXPECT_THAT([&] { first_parameter("sub"); }, refuses_with("'local'"));
  }
}

TEST_F(Signatures, TemplatesAreInstantiatedOnRequest) {
  const std::string_view header =
      "#pragma once\n#define DEPTH 8\nnamespace blas {\n"
      "template <unsigned BM, int BK, typename T = float> __global__ void gemm(T* c) { static_assert(BK > 0); *c = BM; "
      "}\n}\n";
  EXPECT_THAT(open(header, "a.cuh")->assumptions, ElementsAre(HasSubstr("guess")));
  request.kernel = "gemm<64,DEPTH>";
  const auto module = open(header, "a.cuh");
  EXPECT_EQ(find_kernel(*module, request).name, "blas::gemm<64u, 8, float>");
  EXPECT_TRUE(module->assumptions.empty());
  request.kernel = "gemm<64,0>";
  EXPECT_THAT([&] { open(header, "a.cuh"); }, refuses_with("gemm<BM, BK, T>"));
}

TEST(Cache, ADamagedEntryIsMissing) {
  const TemporaryFolder folder;
  const std::filesystem::path before = cache_dir().parent_path();
  setenv("XDG_CACHE_HOME", folder.path().c_str(), 1);
  const CacheEntry entry({"a", "b"});
  entry.store({"one", "", "three"});
  EXPECT_THAT(entry.load().value(), ElementsAre("one", "", "three"));
  EXPECT_FALSE(CacheEntry({"ab", ""}).load());
  std::filesystem::resize_file(*std::filesystem::directory_iterator(cache_dir() / "compiled"), 45);
  EXPECT_FALSE(entry.load());
  setenv("XDG_CACHE_HOME", before.c_str(), 1);
}

}  // namespace
}  // namespace warpscope::testing
