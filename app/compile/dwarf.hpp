#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ptx/file.hpp"

/// The debug information that nvcc and NVRTC write into PTX with -G. It is DWARF 2 as data directives, with no object
/// file around it for a library to open.
namespace warpscope::dwarf {

// clang-format off
enum class Tag : std::uint16_t {
  none = 0, array = 0x01, class_type = 0x02, enumeration = 0x04, parameter = 0x05, member = 0x0d, pointer = 0x0f,
  reference = 0x10, structure = 0x13, subroutine = 0x15, alias = 0x16, union_type = 0x17, subrange = 0x21, base = 0x24,
  constant = 0x26, function = 0x2e, variable = 0x34, volatile_type = 0x35, restrict_type = 0x37,
};
// clang-format on

/// The attributes that we use of one entry.
struct Entry {
  Tag tag{};
  std::string name;
  std::string symbol;
  /// Keys of other entries.
  std::optional<std::uint64_t> type;
  std::vector<std::uint64_t> children;

  std::uint64_t bytes = 0;
  std::uint64_t encoding = 0;
  std::uint64_t count = 0;
  /// For a member that is neither static nor a bit field.
  std::optional<std::uint64_t> offset;
  ptx::Location declared;
};

/// By offset in .debug_info.
using Entries = std::map<std::uint64_t, Entry>;

/// Empty where the file has none. Throws InputError where it is damaged.
Entries read(const ptx::File& file);

}  // namespace warpscope::dwarf
