#include "analysis/npy.hpp"
#include "analysis/values.hpp"
#include "base/files.hpp"
#include "ptx/texture_handle.hpp"
#include "support/analyze.hpp"
#include "support/message.hpp"

namespace warpscope::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

using Arguments = OnEngine;
WARPSCOPE_ON_BOTH_ENGINES(Arguments);

constexpr std::string_view with_struct = R"(struct Line { char flip; double slope; const int* x; };
__constant__ float offsets[3];
__device__ int gain = 10;
__global__ void apply(Line line, float* y) {
  y[threadIdx.x] = gain * (line.flip * line.slope * line.x[threadIdx.x] + offsets[threadIdx.x]);
})";

TEST_P(Arguments, MembersAndVariablesCanBeSet) {
  const TemporaryFolder folder;
  const auto file =
      folder.write("x.npy", format_npy(ElementType::i32, {3}, fill_array({ElementType::i32, {3}, Fill::iota}, 0)));
  Case launch{.grid = "1",
              .block = "3",
              .arguments = {{"line.flip", "-1"},
                            {"line.slope", "0.5"},
                            {"line.x", '@' + file.string()},
                            {"offsets", "f32[2]:ones"},
                            {"y", "f32[3]"}}};
  EXPECT_THAT(run(with_struct, launch).read<float>("y"), ElementsAre(10, 5, -10));
  launch.arguments["gain"] = "2";
  EXPECT_THAT(run(with_struct, launch).read<float>("y"), ElementsAre(2, 1, -2));
}

TEST(Arguments, NumPysDefaultWidthsAreNotTakenForNarrowerOnes) {
  const TemporaryFolder folder;
  const auto with = [&](const char* name, ElementType type) {
    const auto file =
        folder.write(fmt::format("{}.npy", static_cast<int>(type)), format_npy(type, {3}, Bytes(3 * size_of(type))));
    return [=] { analyze_text(with_struct, {"", "1", "1", {{name, '@' + file.string()}}}); };
  };
  EXPECT_THAT(with("y", ElementType::f64), refuses_with("holds f64, but a float* takes f32"));
  EXPECT_THAT(with("line.x", ElementType::i64), refuses_with("holds i64"));
  EXPECT_THAT(with("offsets", ElementType::f64), refuses_with("holds f64"));
  EXPECT_NO_THROW(with("y", ElementType::u8)());
  EXPECT_NO_THROW(with("y", ElementType::i32)());
}

TEST(Arguments, EachPointerOfATableIsOne) {
  const Result result = analyze_text(
      "struct Sum { const int* in[2]; };\n__global__ void k(Sum s, int* out) { out[threadIdx.x] = s.in[0][threadIdx.x] "
      "+ s.in[1][0]; }",
      {"k", "1", "3", {{"s.in[1]", "i32[1]:ones"}, {"out", "i32[3]"}}});
  EXPECT_THAT(result.defaulted, ElementsAre("s.in[0]"));
  EXPECT_THAT(result.read<int>("out"), ElementsAre(1, 2, 3));
}

TEST(Arguments, AWideIntegerKeepsItsSign) {
  const Case launch{"k", "1", "1", {{"a", "-6"}, {"out", "i64[2]"}}};
  EXPECT_THAT(
      analyze_text("__global__ void k(__int128 a, __int128* out) { *out = a; }", launch).read<std::int64_t>("out"),
      ElementsAre(-6, -1));
}

TEST(Defaults, AByteIsNoSecondDimension) {
  const Result result = analyze_text(
      "__global__ void k(char c, int n, char* out) { int i = blockIdx.x * 256 + threadIdx.x; if (i < n) out[i] = c; }",
      {"k", "8", "256"});
  EXPECT_EQ(result.stated.arguments.at("n"), "2048");
}

TEST(Textures, AHandleDescribesItsBufferAndSettings) {
  const std::string_view source = R"(typedef cudaTextureObject_t Image;
    __global__ void k(unsigned long long* out, const Image image) { *out = image; })";
  Case launch{.arguments = {{"image", "u8[30,40,4]"}, {"image.channels", "4"}, {"image.address", "mirror"}}};
  const Result result = analyze_text(source, launch);
  const ptx::TextureHandle expected{1, ptx::Type::u8, 4, 40, 30, 1, ptx::AddressMode::mirror};
  EXPECT_EQ(result.read<std::uint64_t>("out")[0], expected.bits());
  EXPECT_THAT(result.defaulted, ::testing::Contains("image.filter"));

  launch.arguments["image.filter"] = "cubic";
  EXPECT_THAT([&] { analyze_text(source, launch); }, refuses_with("point, linear"));
}

TEST(Arguments, MistakesAreNamed) {
  const auto with = [](const char* name, const char* value) {
    return [=] { analyze_text(with_struct, {.arguments = {{name, value}}}); };
  };
  EXPECT_THAT(with("z", "1"), refuses_with("line.slope"));
  EXPECT_THAT(with("y", "12"), refuses_with("argument y: '12' is not an array"));
  EXPECT_THAT(with("gain", "i32[1]"), refuses_with("takes a number"));
  EXPECT_THAT(with("offsets", "f32[4]"), refuses_with("holds only 12"));
  EXPECT_THAT(with("y", "@/no/such.npy"), refuses_with("/no/such.npy"));
}

TEST_P(Arguments, TheReferenceKernelsRunCleanlyWithNone) {
  for (const char* file : {"kernels/global_memory.cu", "kernels/reduction.cu", "kernels/shared_memory.cu"}) {
    const auto module = run_file(file).module;
    for (const Signature& kernel : module->kernels) {
      const Result result = run_file(file, {.kernel = kernel.name});
      EXPECT_THAT(result.findings(), IsEmpty()) << kernel.name;
      EXPECT_GT(result.totals().global_store_requests, 0U) << kernel.name;
    }
  }
}

TEST(Defaults, SizesAndGridFollowEachOther) {
  const auto saxpy = [](const Case& launch) { return analyze_file("kernels/global_memory.cu", launch); };
  const Result from_size = saxpy({.arguments = {{"n", "1000"}}});
  EXPECT_EQ(from_size.launch.grid, Dim3{4});
  EXPECT_EQ(from_size.launch.buffers[0].shape, Dim3{1000});
  EXPECT_THAT(from_size.defaulted, ElementsAre("grid", "block", "a", "x", "y"));
  EXPECT_EQ(saxpy({.grid = "3", .block = "50"}).stated.arguments.at("n"), "150");
  EXPECT_EQ(saxpy({.arguments = {{"x", "f32[77]"}}}).stated.arguments.at("n"), "77");
  EXPECT_EQ(saxpy({.kernel = "add2d", .arguments = {{"width", "100"}, {"height", "20"}}}).launch.grid, (Dim3{7, 2}));
}

TEST_P(Arguments, OnlyGuessedSizesGrow) {
  Case launch{.kernel = "gather", .grid = "1", .block = "32", .arguments = {{"stride", "100"}}};
  const Result grown = run_file("kernels/global_memory.cu", launch);
  EXPECT_THAT(grown.findings(), IsEmpty());
  EXPECT_GT(grown.launch.buffers[0].shape.x, 3100U);
  EXPECT_EQ(grown.launch.buffers[1].shape.x, 32U);
  launch.arguments["in"] = "f32[3100]";
  EXPECT_THAT(run_file("kernels/global_memory.cu", launch).findings(), ElementsAre("out-of-bounds:9"));

  const Result shared =
      run("__global__ void k(float* p) { extern __shared__ float s[]; s[3 * threadIdx.x] = 1; }", {.block = "64"});
  EXPECT_THAT(shared.findings(), IsEmpty());
}

TEST(Defaults, TheGridShrinksOnlyWhereItStillCoversTheData) {
  const auto with_body = [](std::string_view body) {
    return analyze_text(
        fmt::format("__global__ void k(int* p) {{ int i = blockIdx.x * blockDim.x + threadIdx.x; {} }}", body),
        {.arguments = {{"p", "i32[4096]"}}});
  };
  const Result four_each = with_body("for (int k = 0; k < 4; ++k) p[4 * i + k] = k;");
  EXPECT_THAT(four_each.findings(), IsEmpty());
  EXPECT_EQ(four_each.launch.grid, Dim3{4});
  EXPECT_THAT(with_body("p[i + 1] = 1;").findings(), ElementsAre("out-of-bounds:1"));
}

TEST(Defaults, AKernelThatIgnoresItsBlockGetsOne) {
  const Result result = analyze_text(R"(__global__ void reverse(int* d, int n) {
    __shared__ int s[64];
    s[threadIdx.x] = d[threadIdx.x];
    __syncthreads();
    d[threadIdx.x] = s[n - 1 - threadIdx.x];
  })");
  EXPECT_THAT(result.findings(), IsEmpty());
  EXPECT_EQ(result.read<int>("d").front(), 63);
}

TEST(Defaults, AFaultThatNoGuessCuresSaysWhatWasGuessed) {
  const Result result = analyze_text("__global__ void k(int* p, int n) { p[int(threadIdx.x) - n] = 1; }");
  ASSERT_THAT(result.findings(), ElementsAre("out-of-bounds:1"));
  EXPECT_THAT(result.profile.findings[0].message, HasSubstr("guessed for this launch: grid, block, n"));
  EXPECT_EQ(result.launch.block, Dim3{256});
}

TEST_P(Arguments, TheBufferOnShowIsTheMostWrittenInRowsOfItsStores) {
  Case launch{.grid = "2,2",
              .block = "8,4",
              .arguments = {{"big", "f32[400]"}, {"out", "f32[1]"}},
              .run = {.selected_block = 0}};
  const Result result = run(R"(__global__ void k(float* big, float* out) {
    const int x = blockIdx.x * 8 + threadIdx.x, y = blockIdx.y * 4 + threadIdx.y;
    big[y * 50 + x] = 1;
    if (x + y == 0) *out = 1;
  })",
                            launch);
  EXPECT_EQ(result.shown, 0U);
  EXPECT_EQ(result.shown_shape, (Dim3{50, 8}));
}

}  // namespace
}  // namespace warpscope::testing
