#include "compile/toolkit.hpp"
#include "gpu/diagnosis.hpp"
#include "gpu/handles.hpp"
#include "support/message.hpp"
#include "support/user.hpp"
#include "ui/support/display.hpp"

namespace warpscope::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

gpu::Gpu gpu_of(int ordinal, const char* name, std::uint32_t architecture) {
  return {.ordinal = ordinal, .limits = {.name = name, .architecture = architecture}};
}

TEST(Diagnosis, EachTroubleHasItsOwnNextStep) {
  const std::vector<std::tuple<gpu::DriverAnswer, const char*, const char*>> cases{
      {{cudaErrorInsufficientDriver, 0}, "no NVIDIA driver", "580"},
      {{cudaErrorInsufficientDriver, 12040}, "only CUDA 12.4", "580"},
      {{cudaErrorSystemDriverMismatch, 13000}, "differ", "Restart"},
      {{cudaErrorCompatNotSupportedOnDevice, 13000}, "newer", "cuda-compat"},
      {{cudaErrorStubLibrary, 0}, "stub", "LD_LIBRARY_PATH"},
      {{cudaErrorNoDevice, 13000}, "no GPU", "CUDA_VISIBLE_DEVICES"},
      {{cudaErrorUnknown, 13000}, "does not start", "nvidia_uvm"},
      {{cudaSuccess, 13000, {gpu_of(0, "GTX 1080", 61)}}, "no longer supports the GTX 1080", "7.5"}};
  for (const auto& [answer, problem, next_step] : cases) {
    const gpu::Survey survey = gpu::diagnose(answer);
    EXPECT_TRUE(survey.gpus.empty());
    EXPECT_THAT(survey.problem, HasSubstr(problem));
    EXPECT_THAT(survey.next_step, HasSubstr(next_step));
  }
}

TEST(Diagnosis, TheChosenGpuComesFirst) {
  const auto numbers = [](std::optional<int> chosen) {
    const gpu::DriverAnswer answer{
        cudaSuccess, 13000, {gpu_of(0, "GTX 1080", 61), gpu_of(1, "T4", 75), gpu_of(2, "H100", 90)}};
    std::vector<int> usable;
    for (const gpu::Gpu& gpu : gpu::diagnose(answer, chosen).gpus) usable.push_back(gpu.ordinal);
    return usable;
  };
  EXPECT_THAT(numbers({}), ElementsAre(1, 2));
  EXPECT_THAT(numbers(2), ElementsAre(2, 1));
  EXPECT_THAT(numbers(0), ElementsAre());
  EXPECT_THAT(numbers(3), ElementsAre());
}

using Machine = User;

TEST_F(Machine, AMissingOrOldCompilerSaysWhatToInstall) {
  const auto old = folder.write("old/bin/nvcc", "");
  folder.write("old/include/cuda_runtime_api.h", "#define CUDART_VERSION  12040\n");
  EXPECT_THAT([&] { first_toolkit({folder.path() / "nvcc"}); }, refuses_with("conda install"));
  EXPECT_THAT([&] { first_toolkit({old}); }, refuses_with("CUDA 12.4, which is too old"));
  EXPECT_EQ(first_toolkit({old, toolkit().bin / "nvcc"}).bin, toolkit().bin);

  environment = {{"NVCC_PREPEND_FLAGS", "-ccbin /no/such/g++"}};
  EXPECT_THAT(warpscope({"devices"}).output, HasSubstr("install g++"));
}

TEST_F(Machine, HelpHasExamplesAndThereIsAVersion) {
  EXPECT_THAT(warpscope({"--help"}).output, HasSubstr("Examples:"));
  EXPECT_THAT(warpscope({"--version"}).output, ::testing::MatchesRegex("Warpscope [0-9]+(\\.[0-9]+){2}\n"));
}

TEST_F(Machine, AGpuThatIsNotThereIsNeverReplacedByAnother) {
  expect_refusal({"analyze", "k.cu", "--gpu", "99"}, "the GPU engine cannot run");
}

TEST_F(Machine, WithNoDisplayAndOldOpenGlAnalysisStillWorks) {
  environment = {{"DISPLAY", ""}, {"WAYLAND_DISPLAY", "/none"}};
  EXPECT_THAT(warpscope({"devices"}).output, HasSubstr("with no display, use --screenshot"));

  if (!gpu::survey().gpus.empty() || !use_test_display()) GTEST_SKIP() << "the rest needs Xvfb and Mesa";
  environment = {{"MESA_GL_VERSION_OVERRIDE", "3.0"}};
  EXPECT_THAT(warpscope({"devices"}).output, AllOf(HasSubstr("needs OpenGL 3.3"), HasSubstr("install Mesa")));
  EXPECT_EQ(warpscope({"analyze", "k.cu"}).status, 0);
}

TEST_F(Machine, WithNoDesktopAtAllThereIsOneMessage) {
  Command bare = command({});
  bare.arguments.insert(bare.arguments.begin(),
                        {"env", "-u", "DISPLAY", "-u", "WAYLAND_DISPLAY", "-u", "XDG_RUNTIME_DIR"});
  EXPECT_THAT(run_process(bare).errors, ::testing::MatchesRegex("warpscope: cannot open a window [^\n]*\n"));
}

TEST_F(Machine, WithGpuMemoryFullTheCpuTakesOver) {
  if (gpu::survey().gpus.empty()) GTEST_SKIP() << gpu::survey().problem;
  if (std::getenv("WARPSCOPE_FILL_GPU") == nullptr) GTEST_SKIP() << "it would fail other tests: set WARPSCOPE_FILL_GPU";
  std::vector<gpu::DeviceMemory> taken;
  for (std::size_t bytes = std::size_t{64} << 30; bytes >= 16 << 20;) {
    try {
      taken.push_back(gpu::allocate_device(bytes));
    } catch (const InputError&) {
      bytes /= 2;
    }
  }
  EXPECT_THAT(warpscope({"devices"}).output, AllOf(HasSubstr("GPU memory is full"), HasSubstr("nvidia-smi")));
  EXPECT_THAT(warpscope({"analyze", "k.cu"}).output, AllOf(HasSubstr("The CPU engine ran"), HasSubstr("is full")));
  expect_refusal({"analyze", "k.cu", "--engine", "gpu"}, "GPU memory is full");
  EXPECT_THAT(warpscope({"streams"}).output, HasSubstr("because GPU memory is full"));
}

}  // namespace
}  // namespace warpscope::testing
