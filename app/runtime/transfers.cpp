#include "runtime/call.hpp"

/// Checks copies and memsets as the H100's driver does, and decides when the host waits for them.
namespace warpscope::runtime {
namespace {

/// The driver takes a pageable upload of up to this size at once, and returns.
constexpr std::size_t staged_bytes = 64 << 10;

/// Widths and `place.x` are in bytes.
Box box_in_memory(Call& call, const cudaPitchedPtr& memory, cudaPos place, cudaExtent extent) {
  require(memory.ptr != nullptr);
  Box box{.pitch = memory.pitch, .slice_pitch = memory.pitch * memory.ysize};
  const std::uint64_t first = address_of(memory.ptr) + place.z * box.slice_pitch + place.y * box.pitch + place.x;
  box.first = static_cast<std::byte*>(pointer_to(first));
  box.allocation = call.runtime.memory.find(box.first, call.thread.device);
  if (!box.allocation) {
    require(!Memory::is_kept_for_devices(first));
    return box;
  }
  const std::uint64_t offset = first - box.allocation->address;
  const auto bytes =
      static_cast<double>(extent.width) * static_cast<double>(extent.height) * static_cast<double>(extent.depth);
  require(bytes < 0x1p48 && box.pitch < 1ULL << 48 && box.reach(extent) <= box.allocation->bytes.size() - offset);
  box.first = box.allocation->bytes.data() + offset;
  return box;
}

Box box_in_array(const Array& array, cudaPos place, cudaExtent extent) {
  const std::size_t row = array.extent.width * texel_bytes(array.format),
                    rows = std::max<std::size_t>(array.extent.height, 1);
  const auto fits = [](std::size_t start, std::size_t count, std::size_t size) {
    return start <= size && count <= size - start;
  };
  require(fits(place.x, extent.width, row) && fits(place.y, extent.height, rows) &&
          fits(place.z, extent.depth, std::max<std::size_t>(array.extent.depth, 1)));
  return {
      array.texels.get() + (place.z * rows + place.y) * row + place.x, row, row * rows, nullptr, array.texels, true};
}

}  // namespace

cudaMemcpy3DParms rows_copy(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch, std::size_t width,
                            std::size_t height, cudaMemcpyKind kind) {
  return {.srcPtr = {const_cast<void*>(from), from_pitch, width, height},
          .dstPtr = {to, to_pitch, width, height},
          .extent = {width, height, 1},
          .kind = kind};
}

Copy copy_for(Call& call, const cudaMemcpy3DParms& given) {
  require(static_cast<unsigned>(given.kind) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  const Array* to_array = given.dstArray != nullptr ? call.runtime.arrays[given.dstArray].get() : nullptr;
  const Array* from_array = given.srcArray != nullptr ? call.runtime.arrays[given.srcArray].get() : nullptr;
  Copy copy{.extent = given.extent};
  if (is_empty(copy.extent)) return copy;
  // Where an array takes part, widths are in its texels.
  if (to_array != nullptr || from_array != nullptr)
    copy.extent.width *= texel_bytes((to_array != nullptr ? to_array : from_array)->format);

  const auto side = [&](const Array* array, const cudaPitchedPtr& memory, cudaPos place, bool is_said_to_be_on_device) {
    if (array != nullptr) {
      require(memory.ptr == nullptr);
      require(is_said_to_be_on_device || given.kind == cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
      place.x *= texel_bytes(array->format);
      return box_in_array(*array, place, copy.extent);
    }
    require(copy.extent.width <= memory.pitch || copy.extent.height * copy.extent.depth == 1 || memory.ptr == nullptr,
            cudaErrorInvalidPitchValue);
    Box box = box_in_memory(call, memory, place, copy.extent);
    // All memory that CUDA knows can be reached from the device, whatever the direction says.
    require(!is_said_to_be_on_device || !box.is_pageable());
    return box;
  };
  const bool is_between_devices = given.kind == cudaMemcpyDeviceToDevice;
  copy.to = side(to_array, given.dstPtr, given.dstPos, is_between_devices || given.kind == cudaMemcpyHostToDevice);
  copy.from = side(from_array, given.srcPtr, given.srcPos, is_between_devices || given.kind == cudaMemcpyDeviceToHost);
  return copy;
}

Fill fill_for(Call& call, cudaPitchedPtr to, std::uint32_t value, cudaExtent extent, unsigned element_bytes) {
  if (is_empty(extent)) return {};
  require(extent.width <= to.pitch || extent.height * extent.depth == 1);
  const Box box = box_in_memory(call, to, {}, extent);
  require(!box.is_pageable());
  return {box, extent, value, element_bytes};
}

void issue_copy(Call& call, const cudaMemcpy3DParms& given, std::optional<cudaStream_t> stream_handle) {
  Copy copy = copy_for(call, given);
  if (inspected_device) return copy.run();
  Stream& stream = call.stream(stream_handle.value_or(nullptr));
  if (is_empty(copy.extent)) return;
  const bool is_captured = !stream.end.capture.expired();
  if (stream_handle && !is_captured && copy.from.is_pageable() && !copy.to.is_on_host() &&
      copy.from.reach(copy.extent) <= staged_bytes) {
    const auto staged = std::make_shared<Bytes>(copy.from.first, copy.from.first + copy.from.reach(copy.extent));
    copy.from.first = staged->data();
    copy.from.storage = staged;
    return call.issue(stream, copy);
  }
  const auto is_device_only = [](const Box& box) {
    return box.is_array || (box.allocation && box.allocation->kind == MemoryKind::device);
  };
  const bool waits = stream_handle ? copy.to.is_pageable() || copy.from.is_pageable() ||
                                         (copy.to.is_on_host() && copy.from.is_on_host())
                                   : !is_device_only(copy.to) || !is_device_only(copy.from);
  if (waits)
    call.issue_and_wait(stream, copy, !stream_handle);
  else
    call.issue(stream, copy);
}

}  // namespace warpscope::runtime
