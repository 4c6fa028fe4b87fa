#include <gmock/gmock.h>

#include <bit>
#include <numeric>
#include <random>

#include "compile/assemble.hpp"
#include "cpu/cpu_engine.hpp"
#include "gpu/cuda_call.hpp"
#include "gpu/gpu_engine.hpp"
#include "ptx/address_space.hpp"
#include "ptx/texture_handle.hpp"
#include "support/analyze.hpp"
#include "support/bare_job.hpp"
#include "support/bytes_of.hpp"

namespace warpscope::testing {
namespace {

using ptx::AddressMode;
using ptx::TextureHandle;
using ::testing::ElementsAre;
using Point = std::array<float, 4>;

/// Each thread loads a Point into x, y, z and w, runs the statements on `handle`, and stores the four back.
struct Lookups {
  Lookups(const std::string& statements, std::uint64_t handle, std::shared_ptr<const Bytes> texels,
          const std::vector<Point>& points) {
    const std::string text =
        ".version 9.0\n.target sm_75\n.address_size 64\n.visible .entry k(.param .u64 h, .param .u64 p) {"
        ".reg .b64 handle, place; .reg .b32 i, j, x, y, z, w; ld.param.u64 handle, [h]; ld.param.u64 place, [p];"
        "mov.u32 i, %tid.x; mad.wide.u32 place, i, 16, place; ld.global.v4.b32 {x, y, z, w}, [place];" +
        statements + "st.global.v4.b32 [place], {x, y, z, w}; ret; }";
    program = std::make_shared<Program>(
        Program{.kernel = ptx::lower(ptx::parse(text), "k", {}), .ptx_text = std::make_shared<std::string>(text)});
    launch = {.block = {static_cast<std::uint32_t>(points.size())},
              .parameters = *bytes_of(std::vector{handle, ptx::buffer_address(1)}),
              .buffers = {{.name = "texels", .contents = std::move(texels)},
                          {.name = "points", .contents = bytes_of(points)}}};
  }

  std::vector<Point> run(Engine& engine) const {
    EXPECT_TRUE(engine.run(program, launch, {}, {}).findings.empty());
    std::vector<Point> results(launch.block.x);
    engine.read(1, 0, std::as_writable_bytes(std::span(results)));
    return results;
  }

  std::shared_ptr<const Program> program;
  Launch launch;
};

const std::string read_2d = "tex.2d.v4.f32.f32 {x, y, z, w}, [handle, {x, y}];";

class Textures : public OnEngine {
 protected:
  static std::unique_ptr<Engine> engine() {
    return GetParam() == EngineChoice::gpu ? gpu::make_engine(gpu::survey().gpus[0], assemble) : cpu::make_engine();
  }

  /// The first channel of each lookup in a 4 x 2 image whose texels are 1 to 8.
  static std::vector<float> sample(const std::string& statements, TextureHandle texture,
                                   const std::vector<Point>& points) {
    texture.width = 4;
    texture.height = 2;
    std::vector<float> firsts;
    for (const Point& point :
         Lookups(statements, texture.bits(), bytes_of<float>({1, 2, 3, 4, 5, 6, 7, 8}), points).run(*engine()))
      firsts.push_back(point[0]);
    return firsts;
  }
};
WARPSCOPE_ON_BOTH_ENGINES(Textures);

TEST_P(Textures, AddressModesAndFiltering) {
  EXPECT_THAT(sample(read_2d, {}, {{2.9, 1}, {-3, 0}, {9, 9}}), ElementsAre(7, 1, 8));
  EXPECT_THAT(sample(read_2d, {.address_mode = AddressMode::border}, {{-0.1, 0}, {3.9, 1.9}}), ElementsAre(0, 8));
  EXPECT_THAT(sample(read_2d, {.address_mode = AddressMode::wrap, .is_normalized = true}, {{1.3, 0}, {-0.1, 0}}),
              ElementsAre(2, 4));
  EXPECT_THAT(sample(read_2d, {.address_mode = AddressMode::mirror, .is_normalized = true}, {{1.3, 0}, {-0.1, 0}}),
              ElementsAre(3, 1));
  EXPECT_THAT(sample(read_2d, {.is_linear = true}, {{0.5, 0.5}, {1, 1}, {1.75, 0.5}}), ElementsAre(1, 3.5, 2.25));
  EXPECT_THAT(sample("mul.lo.u32 i, i, 4; tex.1d.v4.f32.s32 {x, y, z, w}, [handle, {i}];", {}, {{}, {}, {}}),
              ElementsAre(1, 5, 0));
}

TEST_P(Textures, AnyLevelOfDetailReadsTheOneLevel) {
  EXPECT_THAT(sample("tex.level.2d.v4.f32.f32 {x, y, z, w}, [handle, {x, y}], z;", {}, {{2.5, 1, 0}, {1, 0, 3}}),
              ElementsAre(7, 2));
  EXPECT_THAT(sample("tex.grad.2d.v4.f32.f32 {x, y, z, w}, [handle, {x, y}], {z, z}, {w, w};", {}, {{2.5, 1, 9, 9}}),
              ElementsAre(7));
}

TEST_P(Textures, ADirectionChoosesAFaceOfACube) {
  std::vector<float> texels(2 * 6 * 4);
  std::iota(texels.begin(), texels.end(), 0);
  const TextureHandle cubes{.width = 2, .height = 2, .depth = 12, .is_normalized = true};
  std::vector<float> found;
  for (const Point& point :
       Lookups("mov.u32 j, 1; tex.acube.v4.f32.f32 {x, y, z, w}, [handle, {j, x, y, z}];", cubes.bits(),
               bytes_of(texels), {{2, 1, 1}, {-2, 1, 1}, {1, 2, 1}, {1, -2, 1}, {1, 1, 2}, {1, 1, -2}})
           .run(*engine()))
    found.push_back(point[0] - 24);
  // 4 * face + 2 * row + column, by the table in the programming guide's "Cubemap Textures".
  EXPECT_THAT(found, ElementsAre(0, 4 + 1, 8 + 3, 12 + 1, 16 + 1, 20));
}

TEST_P(Textures, SurfacesAreReadAndWrittenByByte) {
  const std::string statements =
      "mul.lo.u32 i, i, 8; mov.u32 j, 1; sust.b.2d.b32.zero [handle, {i, j}], {y}; bar.sync 0;"
      "add.u32 i, i, 8; suld.b.2d.b32.zero {x}, [handle, {i, j}];";
  EXPECT_THAT(sample(statements, {}, {{0, 10}, {0, 20}, {0, 30}}), ElementsAre(20, 0, 0));
}

/// The texture unit's result for the same lookups, from a CUDA array of the same shape. Six layers make a cube.
std::vector<Point> on_hardware(Lookups lookups, const TextureHandle& texture) {
  const int bits = static_cast<int>(8 * size_of(texture.format));
  const int more = texture.channels == 4 ? bits : 0;
  const cudaChannelFormatDesc format{bits, more, more, more,
                                     bits == 32 ? cudaChannelFormatKindFloat : cudaChannelFormatKindUnsigned};
  cudaArray_t created = nullptr;
  gpu::check(cudaMalloc3DArray(&created, &format,
                               {texture.width, texture.height, texture.depth > 1 ? texture.depth : 0},
                               texture.depth == 6 ? cudaArrayCubemap : 0));
  const gpu::Owner<cudaArray_t, cudaFreeArray> array(created);
  Bytes texels = *lookups.launch.buffers[0].contents;
  const cudaMemcpy3DParms copy{
      .srcPtr = {texels.data(), texture.width * texture.channels * bits / 8, texture.width, texture.height},
      .dstArray = created,
      .extent = {texture.width, texture.height, texture.depth},
      .kind = cudaMemcpyHostToDevice};
  gpu::check(cudaMemcpy3D(&copy));

  const auto mode = static_cast<cudaTextureAddressMode>(texture.address_mode);
  const cudaResourceDesc resource{.resType = cudaResourceTypeArray, .res = {.array = {created}}};
  const cudaTextureDesc sampler{.addressMode = {mode, mode, mode},
                                .filterMode = texture.is_linear ? cudaFilterModeLinear : cudaFilterModePoint,
                                .readMode = bits == 32 ? cudaReadModeElementType : cudaReadModeNormalizedFloat,
                                .normalizedCoords = texture.is_normalized};
  cudaTextureObject_t object = 0;
  gpu::check(cudaCreateTextureObject(&object, &resource, &sampler, nullptr));
  std::memcpy(lookups.launch.parameters.data(), &object, sizeof object);
  gpu::NativeKernel kernel(bare_job(*lookups.program, lookups.launch));
  kernel.reset(nullptr);
  kernel.launch(nullptr);
  std::vector<Point> results(lookups.launch.block.x);
  std::memcpy(results.data(), kernel.read(1, nullptr).data(), std::span(results).size_bytes());
  gpu::check(cudaDestroyTextureObject(object));
  return results;
}

TEST(TextureUnit, AgreesWithOurSampler) {
  if (gpu::survey().gpus.empty()) GTEST_SKIP() << gpu::survey().problem;
  std::mt19937 random(3);
  const auto uniform = [&](float low, float high) { return std::uniform_real_distribution(low, high)(random); };
  const std::unique_ptr<Engine> engine = cpu::make_engine();
  const std::array<std::string, 4> lookups_by_shape{read_2d, "tex.3d.v4.f32.f32 {x, y, z, w}, [handle, {x, y, z, z}];",
                                                    "tex.level.2d.v4.f32.f32 {x, y, z, w}, [handle, {x, y}], z;",
                                                    "tex.cube.v4.f32.f32 {x, y, z, w}, [handle, {x, y, z, z}];"};
  for (unsigned form = 0; form < 128; ++form) {
    const bool is_bytes = (form & 16) != 0;
    const unsigned shape = form >> 5;
    const TextureHandle texture{0,
                                is_bytes ? ptx::Type::u8 : ptx::Type::f32,
                                is_bytes ? 4U : 1U,
                                shape == 3 ? 4U : 8U,
                                4,
                                std::array{1U, 2U, 1U, 6U}[shape],
                                static_cast<AddressMode>(form & 3),
                                (form & 4) != 0,
                                (form & 8) != 0};
    std::vector<float> texels(96);
    std::ranges::generate(
        texels, [&] { return is_bytes ? std::bit_cast<float>(static_cast<std::uint32_t>(random())) : uniform(0, 1); });
    std::vector<Point> points(256);
    const float scale = texture.is_normalized ? 1 : 4;
    for (Point& point : points) std::ranges::generate(point, [&] { return uniform(-1.5, 2.5) * scale; });

    const Lookups lookups(lookups_by_shape[shape], texture.bits(), bytes_of(texels), points);
    const std::vector<Point> ours = lookups.run(*engine);
    const std::vector<Point> theirs = on_hardware(lookups, texture);
    float worst = 0;
    for (std::size_t i = 0; i < points.size(); ++i)
      for (std::size_t channel = 0; channel < 4; ++channel)
        worst = std::max(worst, std::abs(ours[i][channel] - theirs[i][channel]));
    // The hardware rounds each corner's weight to eight bits too.
    EXPECT_LE(worst, texture.is_linear ? 3.0 / 256 : 1e-7) << "form " << form;
  }
}

}  // namespace
}  // namespace warpscope::testing
