#include "channel/texels.hpp"
#include "runtime/call.hpp"

using namespace warpscope::runtime;

std::size_t warpscope::runtime::texel_bytes(const cudaChannelFormatDesc& format) {
  const std::optional texel = channel::texel_of(format);
  require(texel.has_value(), cudaErrorInvalidChannelDescriptor);
  return texel->bytes();
}

namespace {

using InStream = std::optional<cudaStream_t>;

void allocate(Call& call, cudaArray_t* handle, const cudaChannelFormatDesc* format, cudaExtent extent, unsigned flags) {
  const auto& [width, height, depth] = extent;
  const std::size_t texel = texel_bytes(at(format));
  const bool is_layered = (flags & cudaArrayLayered) != 0;
  require(handle != nullptr && width != 0 && (is_layered ? depth != 0 : depth == 0 || height != 0));
  require((flags & cudaArrayCubemap) == 0 || (width == height && (is_layered ? depth % 6 == 0 : depth == 6)));
  require(depth == 0 ? width <= 131072 && height <= 65536
                     : std::max({width, height, depth}) <= (is_layered ? 32768 : 16384));
  call.refuse_during_capture();
  const std::size_t bytes = texel * width * std::max<std::size_t>(height, 1) * std::max<std::size_t>(depth, 1);
  const std::shared_ptr<void> reservation = call.runtime.memory.reserve(call.thread.device, bytes);
  *handle = const_cast<cudaArray_t>(call.runtime.arrays.add(
      std::make_shared<Array>(Array{call.thread.device, *format, extent, flags, map_storage(bytes), reservation})));
}

/// A place in an array, with `x` in bytes, or else in memory.
struct Side {
  cudaArray_const_t array = nullptr;
  size_t x = 0, y = 0;
  const void* memory = nullptr;
  size_t pitch = 0;
};

Side in_memory(const void* first, size_t pitch = 0) { return {.memory = first, .pitch = pitch}; }

void copy_rows(Call& call, Side to, Side from, size_t width, size_t height, cudaMemcpyKind kind, InStream stream = {}) {
  const size_t texel = texel_bytes(call.runtime.arrays[to.array != nullptr ? to.array : from.array]->format);
  require(width % texel == 0 && to.x % texel == 0 && from.x % texel == 0);
  cudaMemcpy3DParms copy =
      rows_copy(const_cast<void*>(to.memory), to.pitch, from.memory, from.pitch, width / texel, height, kind);
  copy.dstArray = const_cast<cudaArray_t>(to.array);
  copy.dstPos = {to.x / texel, to.y, 0};
  copy.srcArray = const_cast<cudaArray_t>(from.array);
  copy.srcPos = {from.x / texel, from.y, 0};
  issue_copy(call, copy, stream);
}

/// A run of bytes that goes on from one row of an array to the next. As on a GPU, what fits is copied before the rest
/// is refused.
void copy_run(Call& call, Side to, Side from, size_t bytes, cudaMemcpyKind kind, InStream stream = {}) {
  const auto row_of = [&](const Side& side) {
    if (side.array == nullptr) return ~size_t{0};
    const Array& array = *call.runtime.arrays[side.array];
    const size_t row = array.extent.width * texel_bytes(array.format);
    require(side.x < row);
    return row;
  };
  while (bytes > 0) {
    const size_t to_row = row_of(to), from_row = row_of(from);
    const size_t width = std::min({bytes, to_row - to.x, from_row - from.x});
    const bool is_whole_rows = (to.array == nullptr || width == to_row) && (from.array == nullptr || width == from_row);
    const size_t height = is_whole_rows ? bytes / width : 1;
    to.pitch = from.pitch = width;
    copy_rows(call, to, from, width, height, kind, stream);
    const auto advance = [&](Side& side, size_t row) {
      if (side.array == nullptr) return void(side.memory = static_cast<const char*>(side.memory) + width * height);
      side.y += (side.x + width * height) / row;
      side.x = (side.x + width * height) % row;
    };
    advance(to, to_row);
    advance(from, from_row);
    bytes -= width * height;
  }
}

}  // namespace

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* format, size_t width, size_t height,
                            unsigned flags) {
  return api([&](Call& call) { allocate(call, array, format, {width, height, 0}, flags); });
}
cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* format, cudaExtent extent,
                              unsigned flags) {
  return api([&](Call& call) { allocate(call, array, format, extent, flags); });
}
cudaError_t cudaFreeArray(cudaArray_t array) {
  return api([&](Call& call) {
    if (array != nullptr) call.runtime.arrays.remove(array);
  });
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* format, cudaArray_const_t array) {
  return api([&](Call& call) { at(format) = call.runtime.arrays[array]->format; });
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* format, cudaExtent* extent, unsigned* flags, cudaArray_t handle) {
  return api([&](Call& call) {
    const Array& array = *call.runtime.arrays[handle];
    if (format != nullptr) *format = array.format;
    if (extent != nullptr) *extent = array.extent;
    if (flags != nullptr) *flags = array.flags;
  });
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width,
                                size_t height, cudaMemcpyKind kind) {
  return api([&](Call& call) { copy_rows(call, {to, x, y}, in_memory(from, pitch), width, height, kind); });
}
cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width,
                                     size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return api([&](Call& call) { copy_rows(call, {to, x, y}, in_memory(from, pitch), width, height, kind, stream); });
}
cudaError_t cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                  size_t height, cudaMemcpyKind kind) {
  return api([&](Call& call) { copy_rows(call, in_memory(to, pitch), {from, x, y}, width, height, kind); });
}
cudaError_t cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                       size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return api([&](Call& call) { copy_rows(call, in_memory(to, pitch), {from, x, y}, width, height, kind, stream); });
}
cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t from_x,
                                     size_t from_y, size_t width, size_t height, cudaMemcpyKind kind) {
  return api([&](Call& call) { copy_rows(call, {to, to_x, to_y}, {from, from_x, from_y}, width, height, kind); });
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return api([&](Call& call) { copy_run(call, {to, x, y}, in_memory(from), bytes, kind); });
}
cudaError_t cudaMemcpyToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes,
                                   cudaMemcpyKind kind, cudaStream_t stream) {
  return api([&](Call& call) { copy_run(call, {to, x, y}, in_memory(from), bytes, kind, stream); });
}
cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                                cudaMemcpyKind kind) {
  return api([&](Call& call) { copy_run(call, in_memory(to), {from, x, y}, bytes, kind); });
}
cudaError_t cudaMemcpyFromArrayAsync(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                                     cudaMemcpyKind kind, cudaStream_t stream) {
  return api([&](Call& call) { copy_run(call, in_memory(to), {from, x, y}, bytes, kind, stream); });
}
cudaError_t cudaMemcpyArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t from_x,
                                   size_t from_y, size_t bytes, cudaMemcpyKind kind) {
  return api([&](Call& call) { copy_run(call, {to, to_x, to_y}, {from, from_x, from_y}, bytes, kind); });
}
