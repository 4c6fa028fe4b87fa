#include "analysis/capture.hpp"
#include "analyzer/analyzer.hpp"
#include "analyzer/captured_launch.hpp"
#include "base/files.hpp"
#include "fuzz/parsers.hpp"
#include "support/bytes_of.hpp"

namespace warpscope::testing {
namespace {

constexpr const char* source = R"(
struct Node { long value; Node* next; };
struct Job { float* rows[2]; union { int* words; void* bytes; }; cudaTextureObject_t image; };
__device__ int table[4];
__device__ struct { const char* name; Node* head; } list = {"list"};
extern "C" __global__ void k(Job job, const Job* jobs, void* raw, int* begin, int* end, cudaSurfaceObject_t out) {
  long sum = *list.name + table[1] + (end - begin) + **(int**)raw + *job.words + jobs->rows[1][0];
  for (Node* node = list.head; node; node = node->next) sum += node->value;
  surf2Dwrite(sum + tex2D<float>(job.image, threadIdx.x, 1) + tex2D<float>(jobs->image, 0, 0), out, 4, 1);
})";

/// Its allocations lie `gap` bytes apart.
Capture sample(std::uint64_t gap) {
  const auto at = [&](std::uint64_t allocation) { return 0x7f3a'0000'0000 + allocation * gap; };
  const auto held = bytes_of<std::uint64_t>;
  constexpr auto f32 = static_cast<std::uint32_t>(ElementType::f32);
  return {.symbol = "k",
          .block = {2},
          .parameters = {*held({at(0), at(0) + 8, at(5) + 4, 1}), *held({at(1)}), *held({at(2)}), *held({at(0)}),
                         *held({at(0) + 32}), *held({2})},
          .memory = {{"", at(0), held({1, 2, 3, 4})},
                     {"", at(1), held({0, at(0), at(2), 1})},
                     {"", at(2), held({at(5), at(3)})},
                     {"", at(3), held({5, at(3) + 16, 6, 0})},
                     {"list", at(4), held({0x1234, at(3)})},
                     {"table", at(5), held({7, 8})}},
          .textures = {{{.handle = 1, .element = f32, .size = {2, 2}, .is_linear = 1}, held({1, 2})},
                       {{.handle = 2, .is_surface = 1, .element = f32, .channels = 2, .size = {1, 2}}, held({0, 0})}},
          .notes = {"A note."}};
}

}  // namespace

Parser captures() {
  const TemporaryFolder folder;
  Parser parser;
  for (const std::uint64_t gap : {32, 40, 512}) {
    write_capture(sample(gap), folder.path() / "sample", /*wait_for_disk=*/false);
    parser.samples.push_back(read_file(folder.path() / "sample", 1 << 20));
  }
  parser.read = [analyzer = std::make_shared<Analyzer>(EngineChoice::cpu)](const std::string&,
                                                                           const std::filesystem::path& file) {
    const auto capture = read_capture(file);
    kernel_name(*capture);
    analyzer->analyze({.source = {.file = "a.cu", .edits = {{"a.cu", source}}},
                       .launch = {.grid = Dim3{}, .capture = capture},
                       .run = {.selected_block = 0, .step_limit = 1 << 14}});
  };
  return parser;
}

}  // namespace warpscope::testing
