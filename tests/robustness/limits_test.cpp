#include <fmt/format.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "analysis/capture.hpp"
#include "support/user.hpp"

namespace warpscope::testing {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using ::testing::HasSubstr;

class Limits : public User {
 protected:
  Limits() { memory_limit = std::size_t{1} << 30; }

  static std::string repeated(std::string_view text, int times) {
    std::string all;
    while (times-- > 0) all += text;
    return all;
  }
  /// A file of that size which takes no room.
  std::string hollow(const char* name, std::uintmax_t bytes) const {
    fs::resize_file(folder.write(name, ""), bytes);
    return name;
  }
  void expect_refused_kernel(const std::string& file, const std::vector<std::string>& options, const char* cause) {
    std::vector<std::string> arguments{"analyze", file, "--engine", "cpu"};
    arguments.insert(arguments.end(), options.begin(), options.end());
    expect_refusal(arguments, cause);
  }
  void expect_refused_ptx(const std::string& before, const std::string& body, const char* cause) {
    constexpr const char* form =
        ".version 9.0\n.target sm_90\n.address_size 64\n{}\n.visible .entry k() {{ .reg .pred %p;\n{}\nret; }}\n";
    expect_refused_kernel(folder.write("k.ptx", fmt::format(form, before, body)), {}, cause);
  }
};

TEST_F(Limits, HugeFilesAreRefusedUnread) {
  constexpr std::uintmax_t huge = std::uintmax_t{64} << 30;
  expect_refused_kernel(hollow("a.cu", huge), {}, "limit");
  expect_refused_kernel(hollow("a.ptx", huge), {}, "limit");
  expect_refused_kernel("k.cu", {"--arg", "y=@" + hollow("a.npy", huge)}, "limit");
  expect_refusal({hollow("a.toml", huge), "--screenshot", "a.png"}, "limit");
  expect_refusal({"explain", hollow("a.json", huge)}, "limit");
}

TEST_F(Limits, HugeLaunchesAndPicturesAreRefused) {
  expect_refused_kernel("k.cu", {"--arg", "y=f32[4000000000,2]"}, "limit");
  expect_refused_kernel("k.cu", {"--grid", "2000000000,65535", "--arg", "y=f32[8]"}, "limit");
  expect_refused_kernel("k.cu", {"--block", "1025"}, "limit");
  expect_refused_kernel("k.cu", {"--block", "4294967295"}, "limit");
  expect_refusal({"streams", "--predict", "h100", "--screenshot", "a.png", "--size", "100000x100000"}, "8192");
}

TEST_F(Limits, ABufferThatMemoryCannotHoldGetsAMessage) {
  expect_refused_kernel("k.cu", {"--grid", "1", "--arg", "y=u8[1200000000]"}, "memory");
}

TEST_F(Limits, ALargeCapturedVariableIsSearchedInPlace) {
  folder.write("a.cu", "__device__ char image[64 << 20];\n__global__ void k() { image[threadIdx.x] = 1; }\n");
  write_capture({.symbol = "_Z1kv", .memory = {{"image", 1 << 30, std::make_shared<Bytes>(64 << 20)}}},
                folder.path() / "a.capture", /*wait_for_disk=*/false);
  memory_limit = 800 << 20;
  const ProcessResult result = warpscope({"analyze", "a.cu", "--capture", "a.capture", "--engine", "cpu"});
  EXPECT_EQ(result.status, 0) << result.errors;
}

TEST_F(Limits, ADefineThatCannotTakeEffectIsRefused) {
  expect_refusal({"record", "-D", "CUDA_API_PER_THREAD_DEFAULT_STREAM", folder.write("a.cu", "int main() {}")},
                 "cudaStreamPerThread");
}

TEST_F(Limits, DeepNestingIsRefused) {
  constexpr int deep = 200'000;
  expect_refused_ptx("", repeated("{", deep) + repeated("}", deep), "256");
  std::string loops;
  std::string doubling = ".func f0() { ret; }\n";
  for (int i = 1; i < 300; ++i) loops = fmt::format("L{0}: bar.sync 0;\n{1}@%p bra L{0};\n", i, loops);
  for (int i = 1; i < 40; ++i)
    doubling += fmt::format(".func f{0}() {{ call f{1}, (); call f{1}, (); ret; }}\n", i, i - 1);
  expect_refused_ptx("", loops, "limit of 200");
  expect_refused_ptx(doubling, "call f39, ();", "limit of 500000");
  std::string hollow_calls = ".func f0() {}\n";
  for (int i = 1; i < 40; ++i)
    hollow_calls += fmt::format(".func f{0}() {{ call f{1}, (); call f{1}, (); }}\n", i, i - 1);
  expect_refused_ptx(hollow_calls, "call f39, ();", "limit of 500000");
  expect_refused_kernel(folder.write("a.cu", repeated("namespace a {", deep)), {}, "limit of 256");
  expect_refusal({folder.write("a.toml", repeated("a.", deep) + "a = 1"), "--screenshot", "a.png"}, "limit");
  expect_refusal({folder.write("a.toml", "a = " + repeated("[", deep)), "--screenshot", "a.png"}, "256");
  expect_refusal({"explain", folder.write("a.json", "[{\"args\":" + repeated("[", deep) + repeated("]", deep) + "}]")},
                 "too deep");
}

TEST_F(Limits, ManyOfOneThingTakeNoLongerThanTheirSize) {
  std::string defines;
  std::string variables;
  std::string uses = ".reg .b64 %a;";
  for (int i = 0; i < 200'000; ++i) {
    defines += fmt::format("#define REGISTER_{:06} 1\n", i);
    variables += fmt::format(".global .u8 v{};\n", i);
    uses += fmt::format("mov.u64 %a, v{};\n", i);
  }
  expect_refused_kernel(folder.write("a.cu", defines), {}, "no kernel");
  expect_refused_kernel(folder.write("a.cu", repeated("/* ", 1'000'000)), {}, "comment");
  expect_refused_ptx(variables, uses, "504 variables");
}

TEST_F(Limits, ATraceIsMeasuredAfterDecompression) {
  // Gzip files can be joined: this one holds 4 GiB.
  const auto packed = [&](const std::string& text) {
    return run_process({{"gzip", "-c", folder.write("part", text)}}).output;
  };
  folder.write("a.json.gz", packed("[{\"name\":\"") + repeated(packed(std::string(4 << 20, 'a')), 1024));
  expect_refusal({"explain", "a.json.gz"}, "limit");
}

TEST_F(Limits, AnEndlessKernelIsStopped) {
  folder.write("a.cu", "__global__ void k(volatile int* p) { for (;;) ++*p; }\n");
  const ProcessResult result = warpscope({"analyze", "a.cu", "--engine", "cpu", "--max-steps", "100000"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.output, HasSubstr("step-limit"));
}

class EndlessCompile : public User {
 protected:
  EndlessCompile() {
    std::string text = "#define A0\n";
    for (int i = 1; i < 60; ++i) text += fmt::format("#define A{0} A{1} A{1}\n", i, i - 1);
    folder.write("a.cu", text + "__global__ void k() { A59 }\nint main() {}\n");
    folder.write("device_only.cu", text + "__global__ void k() { A59 }\n");
    environment["TMPDIR"] = temporary.path();
  }

  /// nvcc works in the temporary folder, and NVRTC's process has been told of it.
  bool a_compiler_runs() const {
    std::error_code gone;
    return std::ranges::any_of(fs::directory_iterator("/proc"), [&](const fs::path& process) {
      std::string variables;
      if (read_symlink(process / "exe", gone).filename() == "warpscope-nvrtc")
        std::getline(std::ifstream(process / "environ"), variables, '\1');
      return variables.find(temporary.path()) != std::string::npos ||
             read_symlink(process / "cwd", gone).string().starts_with(temporary.path().string());
    });
  }
  void expect_nothing_left() const {
    for (int wait = 0; wait < 500 && a_compiler_runs(); ++wait) std::this_thread::sleep_for(10ms);
    EXPECT_FALSE(a_compiler_runs());
    EXPECT_TRUE(is_empty(temporary.path()));
  }

  TemporaryFolder temporary;
};

TEST_F(EndlessCompile, LeavesNothingAfterItsTimeLimit) {
  environment["WARPSCOPE_COMPILE_SECONDS"] = "1";
  for (const char* file : {"a.cu", "device_only.cu"}) {
    expect_refusal({"kernels", file}, "limit of 1 s");
    expect_nothing_left();
  }
}

TEST_F(EndlessCompile, LeavesNothingAfterASignal) {
  for (const auto& [subcommand, file, signal] :
       {std::tuple{"analyze", "a.cu", SIGTERM}, {"streams", "a.cu", SIGTERM}, {"analyze", "device_only.cu", SIGKILL}}) {
    Command started = command({subcommand, file});
    std::jthread user;
    started.on_start = [&](int process) {
      user = std::jthread([this, process, signal](const std::stop_token& stop) {
        while (!stop.stop_requested() && !a_compiler_runs()) std::this_thread::sleep_for(10ms);
        if (!stop.stop_requested()) kill(process, signal);
      });
    };
    EXPECT_EQ(run_process(started).status, 128 + signal) << subcommand;
    expect_nothing_left();
  }
}

}  // namespace
}  // namespace warpscope::testing
