#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ui/model/result.hpp"

/// Addresses and bytes in terms of the user's arrays.
namespace warpscope::ui {

struct ArrayInfo {
  std::string name;
  ElementType type = ElementType::u32;
  /// Larger than the type for vectors and structs.
  std::uint32_t item_bytes = 4;
  /// Outermost first. Empty for a single item.
  std::vector<std::uint64_t> dimensions;
  std::uint64_t bytes = 0;
  /// The address of its first byte, as in LoggedAccess.
  std::uint64_t base = 0;

  /// "tile[3][5]" for the item at an address; it may be out of bounds.
  std::string item_name(std::uint64_t address) const;
};

/// Number `index` of Kernel::shared_arrays.
ArrayInfo shared_array(const Result& result, std::uint32_t index);
ArrayInfo buffer_array(const Result& result, std::uint32_t index);
/// The array that an address was derived from.
std::optional<ArrayInfo> array_at(const Result& result, ptx::Space space, std::uint64_t address);

/// What one lane did at a step that touches memory.
struct LaneAccess {
  std::string place;
  std::string value;
  bool faulted = false;
};
LaneAccess lane_access(const Result& result, std::uint32_t step, std::uint32_t lane);
/// "load", "store" or "atomic".
std::string_view access_verb(const Result& result, std::uint32_t step);

/// The elements in `bytes`, separated by commas.
std::string format_elements(ElementType type, std::span<const std::byte> bytes);
/// "(3, 5)", with as many coordinates as `size` has dimensions.
std::string format_place(const Dim3& size, std::uint64_t number);
/// "16 × 16"
std::string format_size(const Dim3& size);

/// A block's shared memory just after a step, replayed from the log.
struct SharedMemory {
  Bytes bytes;
  std::vector<bool> known;
};
SharedMemory shared_memory_after(const Result& result, std::uint32_t step);

}  // namespace warpscope::ui
