#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "ptx/kernel.hpp"

namespace warpscope {

struct SourceFile {
  std::filesystem::path path;
  /// UTF-8 with LF line ends, as compiled. Empty for toolkit headers.
  std::string text;
};

/// What ptxas made of one PTX instruction.
struct Fate {
  enum class Kind : std::uint8_t {
    kept,        ///< One machine instruction of the same width, or a real jump.
    widened,     ///< A memory access that also does the work of its neighbours.
    merged,      ///< A memory access whose work a widened one does: it runs, and is not counted.
    removed,     ///< No machine instruction: an access is not counted.
    predicated,  ///< A branch whose arms became predicated instructions.
  };

  Kind kind = Kind::kept;
  /// For a widened access: the machine instruction's bytes per lane, and its address minus this one's.
  std::uint8_t bytes = 0;
  std::int8_t offset = 0;
  /// The mapping is a guess, so counts that depend on it are not exact.
  bool uncertain = false;
  /// ptxas made several copies of the access, as when it unrolls a loop further. Lanes whose trip counts differ then
  /// run different copies, and make more requests than in the PTX.
  bool copied = false;
};

struct MachineInstruction {
  std::string text;
  std::uint32_t ptx_line = 0;
};

/// The unprobed kernel as the hardware would run it.
struct MachineCode {
  std::uint32_t registers = 0;
  /// One for each instruction of Kernel::code. Empty until the mapping is known: every instruction then counts as kept.
  std::vector<Fate> fates;
  std::vector<MachineInstruction> listing;

  Fate fate_of(std::uint32_t instruction) const { return fates.empty() ? Fate{} : fates[instruction]; }
};

/// An array as the source declares it, so that findings can say `tile[3][32]`.
struct ArrayShape {
  std::uint32_t element_bytes = 0;
  /// Outermost first.
  std::vector<std::uint64_t> extents;
};

/// One kernel, ready for either engine. Immutable once built, and shared between threads.
struct Program {
  ptx::Kernel kernel;
  MachineCode machine;
  /// By ptx::Location::file.
  std::map<std::uint32_t, SourceFile> sources;
  std::shared_ptr<const std::string> ptx_text;
  /// By symbol, for shared, constant and device arrays, where debug information is at hand.
  std::map<std::string, ArrayShape> array_shapes;
};

}  // namespace warpscope
