#include "compile/outline.hpp"
#include "compile/project.hpp"
#include "compile/tokens.hpp"
#include "support/mutate.hpp"

namespace warpscope::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

using Opening = Project;

std::string utf16(std::string_view ascii) {
  std::string bytes = "\xFF\xFE";
  for (const char letter : ascii) bytes += {letter, '\0'};
  return bytes;
}

TEST_F(Opening, FilesAsPeopleSaveThemGiveTheSameCode) {
  const std::string clean = "__global__ void k(int* p) { // note\n  p[0] = 7;\n}\n";
  const std::string expected = *open(clean)->ptx_text;
  for (const std::string& variant : std::vector<std::string>{
           "\xEF\xBB\xBF__global__ void k(int* p) { // note\r\n  p[0] = 7;\r\n}",
           "__global__ void k(int* p) { // note\r  p[0] = 7;\r}\r",
           "__global__\u00a0void k(int* p) { // 线程\n\u00a0\u3000p[0] = 7;\n}\n",
           "__global__ void k(int* p) { // \xD5\x5C\n  p[0] = 7;\n}\n",  // The GBK character's second byte is a
                                                                         // backslash.
           utf16(clean)})
    EXPECT_EQ(*open(variant)->ptx_text, expected) << variant;
}

TEST_F(Opening, ConditionalsChooseWhatTheyWouldForNvcc) {
  const auto asserts = [&](const std::string& before) {
    return open(before + "__global__ void k(int* p) { assert(*p); }\n")->ptx_text->find("__assertfail") !=
           std::string::npos;
  };
  EXPECT_TRUE(asserts("#include <cassert>\n"));
  EXPECT_FALSE(asserts("#define NDEBUG\n#include <cassert>\n"));
  request.defines = {{"NDEBUG", "1"}};
  EXPECT_FALSE(asserts(""));
  EXPECT_FALSE(asserts("int main() {}\n"));

  for (const std::string test : {"CUDART_VERSION >= 11000", "defined(M_PI)"})
    EXPECT_THAT(names(*open("#if " + test + "\n__global__ void now() {}\n#else\n__global__ void old() {}\n#endif\n")),
                ElementsAre("now"));
}

TEST_F(Opening, NothingThatTheUserNamesReachesAShell) {
  const std::string odd = "线程 $(touch x) `a`, \"b\"; $HOME";
  folder.write(odd + "/inc/size.h", "#define SIZE 3\n");
  request.include_folders = {folder.path() / odd / "inc"};
  request.defines = {{"TEXT", "\"$(false), `false`\""}};
  const auto module = open(
      "#include <size.h>\n#include <vector>\nstatic_assert(sizeof TEXT == 18);\n"
      "__global__ void k(int* p) { *p = SIZE; }\nint main() { std::vector<int> v; }\n",
      odd + '/' + odd + ".cu");
  EXPECT_THAT(names(*module), ElementsAre("k"));
  EXPECT_EQ(module->kernels[0].file, request.file);
  EXPECT_EQ(module->kernels[0].line, 4U);
  EXPECT_THAT(module->assumptions, IsEmpty());

  request.defines = {{"A", "1\n#include \"other\""}};
  EXPECT_THAT([&] { open(""); }, refuses_with("on one line"));
}

TEST_F(Opening, FindsASharedFolderOnlyWhereThatIsUnambiguous) {
  const std::string text = "#include \"shapes.h\"\n__global__ void k(Shape* p) {}\n";
  folder.write("course/common/inc/shapes.h", "#pragma once\nstruct Shape { int sides; };\n");
  EXPECT_THAT(open(text, "course/week1/a.cu")->assumptions, ElementsAre(HasSubstr("common/inc")));
  folder.write("course/include/shapes.h", "struct Shape;\n");
  EXPECT_THAT([&] { open(text, "course/week1/a.cu"); }, refuses_with("cannot find shapes.h"));
}

TEST_F(Opening, AHeaderMayBeNamedAsOnWindowsOrWrittenLater) {
  const auto without = open("#include \"Later.H\"\n__global__ void k() {}\n");
  folder.write("Later.H", "");
  EXPECT_FALSE(std::ranges::all_of(without->inputs, &FileStamp::is_current));

  folder.write("inc/shapes.h", "struct Shape { int sides; };\n");
  EXPECT_THAT(open("#include \"inc\\Shapes.H\"\n__global__ void k(Shape s) {}\n")->assumptions,
              ElementsAre("shapes.h was taken for Shapes.H."));
}

TEST_F(Opening, TakesOnlyFoldersAndDefinesFromACompilationDatabase) {
  folder.write("p/third party/t.h", "typedef REAL real;\n");
  folder.write("p/build/compile_commands.json",
               R"([{"directory": ".", "file": "../a.cu",
                    "command": "nvcc -ccbin /bin/false \"-I../third party\" -D REAL=double -c ../a.cu"}])");
  const auto module = open("#include <t.h>\n__global__ void k(real x) {}\n", "p/a.cu");
  EXPECT_EQ(module->kernels[0].parameters[0].element, ElementType::f64);
}

TEST_F(Opening, EditsAndChangedHeadersAreSeen) {
  const std::string text = "#include \"t.h\"\n__global__ void k(T x) {}\n";
  const std::filesystem::path header = folder.write("t.h", "#define T int\n");
  const auto first = open(text);
  folder.write("t.h", "#define T float\n");
  EXPECT_FALSE(std::ranges::all_of(first->inputs, &FileStamp::is_current));
  EXPECT_EQ(open(text)->kernels[0].parameters[0].type, "float");
  request.edits[header] = "#define T double\n";
  EXPECT_EQ(open(text)->kernels[0].parameters[0].type, "double");
}

TEST_F(Opening, IntegerDefinesAreListedAndCanBeReplaced) {
  request.defines = {{"TILE", "8"}};
  const auto module = open(
      "#define TILE (16u) /* rows,\n and columns */\n#define HALF 0.5\n#define F(x) 1\n__constant__ int table[TILE];\n"
      "__global__ void k(int* p) { *p = table[*p]; }\n");
  ASSERT_EQ(module->defines.size(), 1U);
  EXPECT_EQ(module->defines[0].value, 16);
  EXPECT_THAT(module->declaration("table")->field.dimensions, ElementsAre(8));
  EXPECT_EQ(module->kernels[0].line, 6U);
}

TEST_F(Opening, AnErrorHasItsFileAndLine) {
  const std::filesystem::path header = folder.write("helper.cuh", "\n__device__ int f() { return missing; }\n");
  try {
    open("#include \"helper.cuh\"\n__global__ void k(int* p) { *p = f(); }\n");
    FAIL();
  } catch (const CompileError& error) {
    EXPECT_EQ(error.diagnostics()[0].file, header);
    EXPECT_EQ(error.diagnostics()[0].line, 2U);
    EXPECT_THAT(error.what(), HasSubstr("helper.cuh:2: error: identifier \"missing\""));
  }
}

TEST_F(Opening, OldCodeOpensWithWhatWasAssumed) {
  const auto module = open(R"(#include <no_such_mpi.h>
template <int N> __global__ void sum(int* p) { *p = __shfl_down(*p, N) + __any(*p); }
Missing::Tensor wrapper(Missing::Tensor t) { return t; }
int main() {
  cudaDeviceProp device;
  if (!device.deviceOverlap) { return 1; }
  sum<4><<<1, 32>>>(nullptr);
  cudaThreadSynchronize();
})");
  EXPECT_THAT(names(*module), ElementsAre("sum<4>"));
  EXPECT_THAT(module->assumptions, ElementsAre(HasSubstr("_sync"), HasSubstr("no_such_mpi.h"), HasSubstr("Host code")));
}

TEST_F(Opening, AnInstalledHeaderThatLacksOneOfItsOwnIsLeftOut) {
  folder.write("installed/outer.h", "#include <no_such_inner.h>\n");
  setenv("CPATH", (folder.path() / "installed").c_str(), 1);
  folder.write("installed/deep/outermost.h", "#include <outer.h>\n");
  folder.write("own.h", "\n#include <deep/outermost.h>\ntypedef int Item;\n");
  const auto module = open("#include \"own.h\"\n__global__ void k(Item* p) {}\n");
  unsetenv("CPATH");
  EXPECT_THAT(names(*module), ElementsAre("k"));
  EXPECT_THAT(module->assumptions, ElementsAre(HasSubstr("no_such_inner.h")));
}

TEST_F(Opening, WhatCudaHasRemovedGetsItsNextStep) {
  EXPECT_THAT([&] { open("__global__ void k() {\n  cudaDeviceSynchronize();\n}\n"); },
              refuses_with("a.cu:2: error: since CUDA 12, device code cannot call cudaDeviceSynchronize"));
  EXPECT_THAT([&] { open("texture<float, 2> image;\n__global__ void k(float* p) { *p = tex2D(image, 0, 0); }\n"); },
              refuses_with("a.cu:1: error: CUDA 12 removed texture references"));
}

TEST_F(Opening, DeviceCodeIsNeverLeftOut) {
  EXPECT_THAT(
      [&] {
        open(
            "#define BOTH __host__ __device__\nBOTH int f() { return missing; }\n__global__ void k(int* p) { *p = f(); "
            "}\n");
      },
      refuses_with("a.cu:2"));
}

TEST_F(Opening, APtxFileHasItsOwnLines) {
  const auto module = open(R"(.version 8.0
.target sm_75
.address_size 64
.visible .entry fill(.param .u64 out, .param .f32 value) {
  .reg .b64 %rd<2>;
  .reg .f32 %f;
  ld.param.u64 %rd0, [out];
  ld.param.f32 %f, [value];
  cvta.to.global.u64 %rd1, %rd0;
  st.global.f32 [%rd1], %f;
  ret;
})",
                           "a.ptx");
  const Signature& kernel = module->kernels.at(0);
  EXPECT_EQ(kernel.line, 4U);
  EXPECT_EQ(kernel.parameters[0].kind, Field::Kind::pointer);
  EXPECT_EQ(kernel.parameters[1].kind, Field::Kind::real);
}

TEST_F(Opening, RefusesWhatIsPastALimitOrNoFile) {
  EXPECT_THAT([&] { open(std::string((16 << 20) + 1, ' ')); }, refuses_with("limit"));
  EXPECT_THAT([&] { find_kernel(*open(""), request); }, refuses_with("no kernel"));
  request.file = folder.path();
  EXPECT_THAT([&] { compile(request, architecture); }, refuses_with("cannot read"));
  request.file = "/dev/zero";
  EXPECT_THAT([&] { compile(request, architecture); }, refuses_with("pipe or device"));
}

TEST(Tokens, DamagedSourceKeepsItsLines) {
  const std::string text = R"x(#define A(x) /* one
 two */ x "//" \
  '"'
namespace n { extern "C" {
template <typename T, int N = (1 < 2)> __global__ void __launch_bounds__(1'024) k(T* p) { f(R"(/* ")"); } // end \
#if 0
struct S { int a; } s = {1};
#else
} }
#endif
)x";
  std::mt19937 random(1);
  for (long round = fuzz_rounds(5000); round > 0; --round) {
    const std::string damaged = mutated(text, random);
    const std::string code = without_comments(damaged);
    ASSERT_EQ(std::ranges::count(code, '\n'), std::ranges::count(damaged, '\n') + 1) << damaged;
    for (const Item& item : outline(code, {"__global__"}))
      ASSERT_TRUE(item.begin < item.end && item.end <= code.size()) << damaged;
  }
}

}  // namespace
}  // namespace warpscope::testing
