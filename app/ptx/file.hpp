#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/instruction.hpp"

namespace warpscope::ptx {

/// A place in initialised data that holds the address of a symbol.
struct Relocation {
  std::uint64_t offset = 0;
  std::uint8_t bytes = 0;
  std::string symbol;
  std::int64_t addend = 0;
  /// For `0xFF00(symbol)`, which picks one byte of the address: how far to shift it down.
  std::uint8_t shift = 0;
};

struct Variable {
  /// Unique in its function: a name that an inner scope repeats gets a suffix.
  std::string name;
  Space space = Space::global;
  Type type = Type::b8;
  std::uint64_t bytes = 0;
  std::uint32_t alignment = 1;
  bool is_extern = false;
  /// The leading bytes; the rest is zero.
  std::vector<std::byte> initial;
  std::vector<Relocation> relocations;
};

struct Function {
  std::string name;
  bool is_kernel = false;
  bool is_defined = false;
  /// The first `.loc` of its body: for a kernel, where it is declared.
  Location location;
  std::vector<Variable> results;
  std::vector<Variable> parameters;
  std::vector<Variable> variables;
  std::vector<Type> registers;
  std::vector<Instruction> code;
  /// For each label, the index of the instruction that follows it.
  std::vector<std::uint32_t> labels;
  /// From `.maxntid`; 0 where there is no bound.
  std::uint32_t max_threads = 0;
  /// From `.reqntid`.
  std::optional<std::array<std::uint32_t, 3>> required_block;
};

/// A `.section` block, such as ".debug_info". Relocated places hold zero.
struct Section {
  std::vector<std::byte> bytes;
  std::vector<Relocation> relocations;
  std::map<std::string, std::uint64_t> labels;
};

/// One PTX text, parsed. Unknown instructions are kept as Opcode::unknown, so that only the kernels that use them
/// are refused.
struct File {
  std::string version;  ///< "9.0"
  std::string target;   ///< "sm_90"
  /// By `.file` number, with escapes undone.
  std::map<std::uint32_t, std::string> source_paths;
  std::vector<Variable> variables;
  std::vector<Function> functions;
  std::map<std::string, Section> sections;
};

/// Throws InputError, naming the PTX line.
File parse(std::string_view text);

}  // namespace warpscope::ptx
