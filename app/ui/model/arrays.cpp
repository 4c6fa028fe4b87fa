#include "ui/model/arrays.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "analysis/values.hpp"
#include "base/bytes.hpp"
#include "ptx/address_space.hpp"

namespace warpscope::ui {
namespace {

ArrayInfo declared_array(const Result& result, const std::string& symbol, std::uint64_t base, std::uint64_t bytes) {
  ArrayInfo array{.name = symbol, .dimensions = {bytes / 4}, .bytes = bytes, .base = base};
  const Declaration* declaration = result.analysis.module->declaration(symbol);
  if (declaration == nullptr) return array;
  const Field& field = declaration->field;
  array.name = field.name;
  array.type = field.element;
  array.item_bytes =
      std::max(field.kind == Field::Kind::array ? field.item_bytes : field.bytes, size_of(field.element));
  array.dimensions.assign(field.dimensions.begin(), field.dimensions.end());
  if (array.dimensions.empty() && field.kind == Field::Kind::array) array.dimensions = {bytes / array.item_bytes};
  return array;
}

const ptx::Access& access_of(const Result& result, std::uint32_t step) { return *result.instruction_at(step).access; }

ElementType type_of(const ptx::Instruction& instruction, std::uint32_t bytes) {
  if (instruction.type() == ptx::Type::f32) return ElementType::f32;
  if (instruction.type() == ptx::Type::f64) return ElementType::f64;
  if (bytes < 4) return bytes == 1 ? ElementType::u8 : ElementType::u16;
  return ptx::size_of(instruction.type()) == 8 ? ElementType::i64 : ElementType::i32;
}

std::string format_element(ElementType type, std::span<const std::byte> bytes) {
  if (is_real(type)) return fmt::format("{:.6g}", element_as_double(type, bytes));
  if (size_of(type) < 8) return fmt::format("{:.0f}", element_as_double(type, bytes));
  return type == ElementType::i64 ? fmt::to_string(value_at<std::int64_t>(bytes)) : fmt::to_string(value_at(bytes));
}

}  // namespace

std::string ArrayInfo::item_name(std::uint64_t address) const {
  const auto offset = static_cast<std::int64_t>(address - base);
  const std::int64_t inside = (offset % item_bytes + item_bytes) % item_bytes;
  std::int64_t index = (offset - inside) / item_bytes;
  std::string indices;
  for (std::size_t axis = dimensions.size(); axis-- > 0;) {
    const auto extent = static_cast<std::int64_t>(std::max<std::uint64_t>(dimensions[axis], 1));
    indices.insert(0, fmt::format("[{}]", axis == 0 ? index : index % extent));
    index /= extent;
  }
  return name + indices + (inside == 0 ? "" : fmt::format("+{}", inside));
}

ArrayInfo shared_array(const Result& result, std::uint32_t index) {
  const ptx::SharedArray& array = result.kernel().shared_arrays[index];
  return declared_array(result, array.symbol, ptx::shared_base(index) + array.offset,
                        array.is_dynamic ? result.launch().dynamic_shared_bytes : array.bytes);
}

ArrayInfo buffer_array(const Result& result, std::uint32_t index) {
  const Buffer& buffer = result.launch().buffers[index];
  return {.name = buffer.name,
          .type = buffer.type,
          .item_bytes = size_of(buffer.type),
          .dimensions = {buffer.shape.count()},  // The kernel sees a pointer.
          .bytes = buffer.shape.count() * size_of(buffer.type),
          .base = ptx::buffer_address(index)};
}

std::optional<ArrayInfo> array_at(const Result& result, ptx::Space space, std::uint64_t address) {
  if (space == ptx::Space::shared) {
    const std::uint32_t index = ptx::shared_array_of(static_cast<std::uint32_t>(address));
    return index < result.kernel().shared_arrays.size() ? std::optional(shared_array(result, index)) : std::nullopt;
  }
  const auto region = static_cast<std::uint32_t>(ptx::region_of(address));
  if (region - ptx::first_buffer_region < result.launch().buffers.size()) {
    return buffer_array(result, region - ptx::first_buffer_region);
  }
  if (region - ptx::first_variable_region < result.kernel().variables.size()) {
    const ptx::Variable& variable = result.kernel().variables[region - ptx::first_variable_region];
    return declared_array(result, variable.name, ptx::region_base(region), variable.bytes);
  }
  return std::nullopt;
}

LaneAccess lane_access(const Result& result, std::uint32_t step, std::uint32_t lane) {
  const LoggedAccess& access = *result.access_at(step);
  const std::uint64_t address = access.addresses[lane];
  const std::uint32_t bytes = std::min<std::uint32_t>(access_of(result, step).bytes, access.values[lane].size());
  const std::optional<ArrayInfo> array = array_at(result, access.space, address);
  const ElementType type = array && size_of(array->type) <= bytes && size_of(array->type) > 1
                               ? array->type
                               : type_of(result.instruction_at(step), bytes);
  LaneAccess done{.place = fmt::format("{:#x}", address), .faulted = has_lane(access.faulted, lane)};
  if (array) {
    done.place = array->item_name(address);
  } else if (access.space == ptx::Space::local || access.space == ptx::Space::stack) {
    done.place = fmt::format("local{:+}", static_cast<std::int32_t>(address - ptx::local_base));
  } else if (ptx::region_of(address) == ptx::parameter_region) {
    done.place = fmt::format("parameters+{}", address - ptx::region_base(ptx::parameter_region));
  } else if (ptx::region_of(address) == ptx::heap_region) {
    done.place = fmt::format("heap+{}", address - ptx::region_base(ptx::heap_region));
  } else if (ptx::region_of(address) == ptx::launch_queue_region) {
    done.place = "a launch's argument";
  }
  done.value = done.faulted ? "suppressed" : format_elements(type, std::span(access.values[lane]).first(bytes));
  return done;
}

std::string_view access_verb(const Result& result, std::uint32_t step) {
  constexpr std::array<std::string_view, 3> verbs{"load", "store", "atomic"};
  return verbs[static_cast<int>(access_of(result, step).kind)];
}

std::string format_elements(ElementType type, std::span<const std::byte> bytes) {
  std::string text;
  for (; bytes.size() >= size_of(type); bytes = bytes.subspan(size_of(type))) {
    text += (text.empty() ? "" : ", ") + format_element(type, bytes);
  }
  return text;
}

std::string format_place(const Dim3& size, std::uint64_t number) {
  const Dim3 at = size.at(number);
  if (size.z > 1) return fmt::format("({}, {}, {})", at.x, at.y, at.z);
  return size.y > 1 ? fmt::format("({}, {})", at.x, at.y) : fmt::to_string(at.x);
}

std::string format_size(const Dim3& size) {
  if (size.z > 1) return fmt::format("{} × {} × {}", size.x, size.y, size.z);
  return size.y > 1 ? fmt::format("{} × {}", size.x, size.y) : fmt::to_string(fmt::group_digits(size.x));
}

SharedMemory shared_memory_after(const Result& result, std::uint32_t step) {
  std::size_t size = 0;
  for (const ptx::SharedArray& array : result.kernel().shared_arrays) {
    size = std::max<std::size_t>(
        size, array.offset + (array.is_dynamic ? result.launch().dynamic_shared_bytes : array.bytes));
  }
  SharedMemory memory{Bytes(size), std::vector<bool>(size)};
  for (std::uint32_t index = 0; index <= step; ++index) {
    const LoggedAccess* access = result.access_at(index);
    if (access == nullptr || access->space != ptx::Space::shared) continue;
    const ptx::Access& kind = access_of(result, index);
    for (std::uint32_t lane = 0; kind.kind != ptx::Access::Kind::load && lane < warp_size; ++lane) {
      const std::size_t offset = ptx::shared_offset_of(static_cast<std::uint32_t>(access->addresses[lane]));
      if (!has_lane(access->mask & ~access->faulted, lane) || offset + kind.bytes > size) continue;
      std::copy_n(access->values[lane].begin(), kind.bytes, &memory.bytes[offset]);
      std::fill_n(memory.known.begin() + static_cast<std::ptrdiff_t>(offset), kind.bytes, true);
    }
  }
  return memory;
}

}  // namespace warpscope::ui
