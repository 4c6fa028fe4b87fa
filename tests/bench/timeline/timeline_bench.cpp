// Times a long timeline: `timeline_bench write FILE OPERATIONS`, then `timeline_bench open FILE`.
#include <GL/glew.h>
#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <random>

#include "render/context.hpp"
#include "render/gl_objects.hpp"
#include "timeline/trace_builder.hpp"
#include "timeline/trace_file.hpp"
#include "ui/kit/gui.hpp"
#include "ui/timeline/chart_view.hpp"
#include "ui/timeline/paint.hpp"

namespace warpscope {
namespace {

using namespace timeline;

double seconds_of(auto work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double peak_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) * 1024;
}

/// Steps of an upload, many kernels and a download, in four streams, each with its call. Most steps end in a
/// synchronize and some copies are pageable, so that there are several causes to replay.
Trace training_like(std::uint32_t operations) {
  constexpr std::uint32_t step_length = 40;
  std::mt19937 random(1);
  TraceBuilder builder;
  builder.describe_device(0, load_timing(default_timing).device);
  std::vector<std::uint32_t> kernels;
  kernels.reserve(200);
  for (std::uint32_t number = 0; number < 200; ++number)
    kernels.push_back(
        builder.work({.name = builder.name(fmt::format("void layer_{}<float, 4>(float const*, float*, int)", number)),
                      .grid = {8U << number % 10},
                      .block = {256},
                      .registers = 32}));
  const std::uint16_t thread = builder.thread(1, 1);
  std::int64_t host_ns = 0, device_ns = 0;
  std::uint32_t correlation = 0;
  const auto call = [&](const char* name, std::int64_t end_ns) {
    builder.add_call({host_ns, end_ns}, builder.name(name), thread, ++correlation);
    host_ns = end_ns + 1000 + static_cast<std::int64_t>(random() % 4000);
  };
  for (std::uint32_t index = 0; index < operations; ++index) {
    const std::uint32_t step = index / step_length;
    const bool first = index % step_length == 0;
    const bool last = index % step_length == step_length - 1;
    const HostMemory memory = first && step % 3 == 0 ? HostMemory::pageable : HostMemory::pinned;
    const std::uint32_t work =
        first || last ? builder.transfer(first ? OperationKind::copy_in : OperationKind::copy_out, memory, 1 << 20)
                      : kernels[random() % kernels.size()];
    const std::int64_t start_ns = std::max(host_ns + 6000, device_ns + 1000);
    device_ns = start_ns + (first || last ? 40'000 : 1000 + static_cast<std::int64_t>(random() % 9000));
    call(first || last ? "cudaMemcpyAsync" : "cudaLaunchKernel",
         memory == HostMemory::pageable ? device_ns : host_ns + 4000);
    builder.add_operation({start_ns, device_ns}, work, builder.stream(0, 0, step % 4), correlation);
    if (last) call("cudaStreamSynchronize", std::max(host_ns, device_ns) + 3000);
  }
  return std::move(builder).finish();
}

/// Frames of 1920x1080, from laying out to finished pixels, at every zoom from the whole trace to a few operations.
void pan(Scene scene) {
  constexpr render::Size size{1920, 1080};
  const auto context = render::make_headless_context();
  const render::RenderTarget target(size);
  const render::RenderTarget::Binding binding(target);
  ui::Gui gui(ui::Theme::dark, 1);
  ImGui::GetIO().DisplaySize = {size.width, size.height};
  ui::ChartView view;
  std::vector<double> times;
  for (int frame = 0; frame < 300; ++frame) {
    scene.pan(scene.shown().length_ns() * (frame % 20 < 10 ? 0.02 : -0.02));
    if (frame % 15 == 14) scene.zoom((scene.shown().from_ns + scene.shown().to_ns) / 2, 0.5);
    times.push_back(seconds_of([&] {
      gui.begin_frame();
      ui::fill_display([&] { view.draw(scene, ImGui::GetContentRegionAvail(), {}); });
      gui.end_frame();
      glFinish();
    }));
  }
  std::ranges::sort(times);
  fmt::print("pan:     {:.2f} ms a frame, {:.2f} at the 95th percentile, on {}\n", times[150] * 1e3, times[285] * 1e3,
             reinterpret_cast<const char*>(glGetString(GL_RENDERER)));
}

void open(const std::filesystem::path& file) {
  const double before = peak_bytes();
  const auto megabytes = static_cast<double>(std::filesystem::file_size(file)) / 1e6;
  const double plain = seconds_of([&] { std::ifstream(file).ignore(std::numeric_limits<std::streamsize>::max()); });
  fmt::print("read:    the bytes alone, {:.0f} MB/s\n", megabytes / plain);
  Trace trace;
  const double reading = seconds_of([&] { trace = read_trace(file); });
  const auto operations = static_cast<double>(trace.operations.size());
  fmt::print("open:    {:.0f} operations, {:.0f} MB in {:.2f} s: {:.0f} MB/s\n", operations, megabytes, reading,
             megabytes / reading);
  std::shared_ptr<const Sheet> sheet;
  const double explaining = seconds_of([&] { sheet = make_sheet(std::move(trace)); });
  fmt::print("explain: {:.2f} s with the rows' index, {} causes\n", explaining, sheet->explanation.causes.size());
  fmt::print("memory:  {:.0f} bytes an operation at the peak; the file is never held\n",
             (peak_bytes() - before) / operations);
  pan({.sheets = {sheet}});
}

}  // namespace
}  // namespace warpscope

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() == 3 && arguments[0] == "write") {
    write_trace(warpscope::training_like(std::stoul(arguments[2])), arguments[1]);
  } else if (arguments.size() == 2 && arguments[0] == "open") {
    warpscope::open(arguments[1]);
  } else {
    fmt::print(stderr, "usage: timeline_bench write FILE OPERATIONS | timeline_bench open FILE\n");
    return 2;
  }
}
