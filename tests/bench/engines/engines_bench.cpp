// engines_bench cpu|gpu|native [NAME]: the median time of one whole-grid analysis, for launches small and large.
// `native` gives the host's time for a kernel's third unprobed launch; under Nsight Compute that is the peer's time.
#include <algorithm>
#include <chrono>

#include "analysis/launch_tree.hpp"
#include "gpu/cuda_call.hpp"
#include "support/analyze.hpp"
#include "support/bare_job.hpp"

namespace warpscope::testing {
namespace {

struct Benchmark {
  std::string name;
  std::string file;
  Case launch;
};

std::string floats(std::uint64_t count) { return fmt::format("f32[{}]:ones", count); }

std::vector<Benchmark> benchmarks(bool is_for_gpu) {
  using std::to_string;
  std::vector<Benchmark> all;
  for (const std::uint64_t n : {1 << 20, 10 << 20}) {
    all.push_back(
        {fmt::format("saxpy, {} threads", n),
         "global_memory.cu",
         {"saxpy", to_string(n / 256), "256", {{"n", to_string(n)}, {"a", "2"}, {"x", floats(n)}, {"y", floats(n)}}}});
    all.push_back({fmt::format("reduce_modulo, {} threads", n),
                   "reduction.cu",
                   {"reduce_modulo", to_string(n / 256), "256", {{"in", floats(n)}, {"out", floats(n / 256)}}, 1024}});
  }
  for (const std::uint64_t n : {1024, 3232})
    all.push_back({fmt::format("transpose_tiled, n = {}", n),
                   "shared_memory.cu",
                   {"transpose_tiled",
                    fmt::format("{0},{0}", n / 32),
                    "32,8",
                    {{"n", to_string(n)}, {"in", floats(n * n)}, {"out", floats(n * n)}}}});
  for (const std::uint64_t n : is_for_gpu ? std::array{1024, 2208} : std::array{256, 544})
    all.push_back({fmt::format("matmul_tiled, n = {}", n),
                   "shared_memory.cu",
                   {"matmul_tiled",
                    fmt::format("{0},{0}", n / 16),
                    "16,16",
                    {{"n", to_string(n)}, {"a", floats(n * n)}, {"b", floats(n * n)}, {"c", floats(n * n)}}}});
  const std::string integers = "i32[1048576]:iota";
  all.push_back({"blur, 1024 x 1024",
                 "varied.cu",
                 {"blur",
                  "64,64",
                  "16,16",
                  {{"width", "1024"}, {"height", "1024"}, {"in", floats(1 << 20)}, {"out", floats(1 << 20)}}}});
  all.push_back({"scan, 1048576 items", "varied.cu", {"scan", "2048", "256", {{"in", integers}, {"out", integers}}}});
  all.push_back({"reduce_shuffles, 1048576 threads",
                 "varied.cu",
                 {"reduce_shuffles", "4096", "256", {{"in", integers}, {"out", integers}}}});
  all.push_back({"binary_search, 262144 threads",
                 "varied.cu",
                 {"binary_search", "1024", "256", {{"n", "1048576"}, {"in", integers}, {"out", integers}}}});
  for (const auto& [kernel, type] : {std::pair{"histogram", "f32"},
                                     {"half_poly", "f16"},
                                     {"softmax", "f32"},
                                     {"nbody", "f32"},
                                     {"local_sort", "f32"},
                                     {"tensor", "f16"}})
    all.push_back(
        {fmt::format("{}, 262144 threads", kernel),
         "mixed.cu",
         {kernel, "1024", "256", {{"in", fmt::format("{}[1048576]:random", type)}, {"out", floats(1 << 20)}}}});
  if (is_for_gpu) return all;
  all.push_back({"series, one thread", "programs.cu", {"series", "1", "1", {{"n", "300000"}, {"out", "f64[1]"}}}});
  all.push_back(
      {"tangents, 65536 threads", "programs.cu", {"tangents", "256", "256", {{"n", "20"}, {"out", "f64[65536]"}}}});
  all.push_back({"count_down, 5000 tiny launches",
                 "programs.cu",
                 {"count_down", "4", "64", {{"n", "5000"}, {"out", "f64[256]"}}}});
  return all;
}

double milliseconds_of(const auto& work) {
  const auto started = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - started).count();
}

double median_of(int runs, const auto& measure) {
  std::vector<double> times(runs);
  std::ranges::generate(times, measure);
  std::ranges::sort(times);
  return times[times.size() / 2];
}

[[gnu::noinline]] void triple_loop(const float* a, const float* b, float* c, int n) {
  for (int row = 0; row < n; ++row) {
    for (int column = 0; column < n; ++column) {
      float sum = 0;
      for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
      c[row * n + column] = sum;
    }
  }
}

void time_baseline() {
  const volatile int n = 256;
  const std::vector<float> ones(n * n, 1);
  std::vector<float> product(n * n);
  const double time =
      median_of(7, [&] { return milliseconds_of([&] { triple_loop(ones.data(), ones.data(), product.data(), n); }); });
  fmt::print("{:<36} {:9.2f} ms  (each element {})\n", "plain triple loop, n = 256", time, product.back());
}

void time_natively(const Benchmark& benchmark) {
  Case one_block = benchmark.launch;
  one_block.run.only_selected_block = true;
  const Result result = analyze_file("kernels/" + benchmark.file, one_block);
  gpu::NativeKernel kernel(bare_job(*result.program, result.launch));
  kernel.reset(nullptr);
  const auto launch = [&] {
    kernel.launch(nullptr);
    gpu::check(cudaDeviceSynchronize());
  };
  launch();
  launch();
  fmt::print("{:<36} {:9.3f} ms\n", benchmark.name, milliseconds_of(launch));
}

void time_engine(const Benchmark& benchmark, EngineChoice engine) {
  std::uint64_t instructions = 0;
  const double time = median_of(5, [&] {
    const Result result = analyze_file("kernels/" + benchmark.file, benchmark.launch, engine);
    instructions = (result.profile.tree ? result.profile.tree->totals : result.totals()).instructions;
    return result.profile.analysis_ms;
  });
  fmt::print("{:<36} {:9.2f} ms  {:8.0f} million warp instructions a second\n", benchmark.name, time,
             static_cast<double>(instructions) / time / 1e3);
}

}  // namespace
}  // namespace warpscope::testing

int main(int argc, char** argv) {
  using namespace warpscope::testing;
  using warpscope::EngineChoice;
  const std::string mode = argc > 1 ? argv[1] : "cpu";
  if (mode == "cpu" && argc < 3) time_baseline();
  for (const Benchmark& benchmark : benchmarks(mode != "cpu")) {
    if (argc > 2 && benchmark.name.find(argv[2]) == std::string::npos) continue;
    mode == "native" ? time_natively(benchmark)
                     : time_engine(benchmark, mode == "gpu" ? EngineChoice::gpu : EngineChoice::cpu);
    std::fflush(stdout);
  }
}
