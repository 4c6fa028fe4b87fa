#include <fmt/format.h>
#include <magic_enum/magic_enum.hpp>

#include <charconv>

#include "ptx/expand.hpp"
#include "ptx/matrix_shape.hpp"

// PTX leaves the layout of a wmma fragment open. Ours is the documented one of mma.sync, tile after tile: lane l holds
// row (or column) l / 4 of each group of eight, and its share, by l % 4, of the other direction.
namespace warpscope::ptx {

MatrixShape shape_of(const Instruction& instruction) {
  MatrixShape shape;
  for (const std::string& word : instruction.words) {
    const char* at = word.c_str();
    const auto take = [&](char letter, unsigned& extent) {
      if (*at != letter) return false;
      at = std::from_chars(at + 1, word.data() + word.size(), extent).ptr;
      return extent > 0 && extent <= 256;
    };
    if (take('m', shape.m) && take('n', shape.n) && take('k', shape.k)) return shape;
  }
  refuse(instruction);
}

namespace {

/// The elements that one register holds. They are neighbours along the `minor` direction, which is k for A and B
/// and n for C.
struct Cell {
  unsigned major = 0;
  unsigned minor = 0;
};

unsigned elements_per_register(Type type) { return std::max(1U, 4 / size_of(type)); }

/// A fragment's registers, in order: all of a tile's, then the next tile's.
std::vector<Cell> cells_of(char matrix, MatrixShape shape, Type type) {
  const unsigned packed = elements_per_register(type);
  const unsigned tile_rows = std::min(shape.m, 16U);
  std::vector<Cell> cells;
  if (matrix == 'b') {
    for (unsigned n = 0; n < shape.n; n += 8)
      for (unsigned k = 0; k < shape.k; k += 4 * packed) cells.push_back({n, k});
    return cells;
  }
  for (unsigned tile = 0; tile < shape.m; tile += tile_rows) {
    for (unsigned minor = 0; minor < (matrix == 'a' ? shape.k : shape.n); minor += matrix == 'a' ? 4 * packed : 8)
      for (unsigned row = tile; row < tile + tile_rows; row += 8)
        for (unsigned next = 0; next < (matrix == 'a' ? 1 : 2); next += packed) cells.push_back({row, minor + next});
  }
  return cells;
}

class Transfer {
 public:
  Transfer(Builder& out, const Instruction& instruction)
      : out_(out), instruction_(instruction), loads_(instruction.has("load")) {
    const MatrixShape shape = shape_of(instruction);
    const char matrix = instruction.has("a") ? 'a' : instruction.has("b") ? 'b' : 'c';
    const Type type = instruction.type();
    if (instruction.operands.size() < 2 || size_of(type) == 0) refuse(instruction);
    bytes_ = size_of(type);
    packed_ = elements_per_register(type);
    cells_ = cells_of(matrix, shape, type);
    minor_is_dense_ = instruction.has("row") != (matrix == 'b');

    const unsigned majors = matrix == 'b' ? shape.n : shape.m;
    const unsigned minors = matrix == 'c' ? shape.n : shape.k;
    stride_ = instruction.operands.size() > 2 ? instruction.operands[2]
                                              : Operand::immediate(minor_is_dense_ ? minors : majors);
    const Operand lane = out.compute(
        Type::u32, "mov.u32", {{.kind = Operand::Kind::special, .id = static_cast<std::uint32_t>(Special::laneid)}});
    major_ = out.compute(Type::u32, "shr.u32", {lane, Operand::immediate(2)});
    minor_ = out.compute(Type::u32, "mul.lo.u32",
                         {out.compute(Type::u32, "and.b32", {lane, Operand::immediate(3)}),
                          Operand::immediate(matrix == 'c' ? 2 : packed_)});
  }

  void emit() {
    const std::vector<Operand>& registers = instruction_.operands[loads_ ? 0 : 1].parts;
    if (cells_.empty() || registers.size() < cells_.size()) refuse(instruction_);
    for (std::size_t i = 0; i < cells_.size(); ++i) move_register(registers[i], cells_[i]);
    // Half-precision fragments have more registers than they need.
    for (std::size_t i = cells_.size(); i < registers.size(); ++i)
      out_.emit("mov.b32", {registers[i], registers[i % cells_.size()]});
  }

 private:
  void move_register(const Operand& whole, Cell cell) {
    if (minor_is_dense_ || packed_ == 1) return access(whole, cell, bytes_ * packed_);
    if (loads_) out_.emit("mov.b32", {whole, Operand::immediate(0)});
    const Operand bits = Operand::immediate(8 * bytes_);
    for (unsigned i = 0; i < packed_; ++i) {
      const Operand part = out_.new_register(Type::b32);
      const Operand position = Operand::immediate(8 * bytes_ * i);
      if (!loads_) out_.emit("shr.b32", {part, whole, position});
      access(part, {cell.major, cell.minor + i}, bytes_);
      if (loads_) out_.emit("bfi.b32", {whole, part, whole, position, bits});
    }
  }

  void access(const Operand& value, Cell cell, unsigned bytes) {
    const Operand& address = instruction_.operands[loads_ ? 1 : 0];
    if (address.kind != Operand::Kind::address) refuse(instruction_);
    Operand slow = out_.compute(Type::u32, "add.u32", {major_, Operand::immediate(cell.major)});
    Operand fast = out_.compute(Type::u32, "add.u32", {minor_, Operand::immediate(cell.minor)});
    if (!minor_is_dense_) std::swap(slow, fast);
    const Operand element = out_.compute(Type::u32, "mad.lo.u32", {slow, stride_, fast});
    const bool is_wide = size_of(out_.type_of(address.parts[0])) == 8;
    const Operand base = out_.compute(is_wide ? Type::u64 : Type::u32, is_wide ? "mad.wide.u32" : "mad.lo.u32",
                                      {element, Operand::immediate(bytes_), address.parts[0]});
    const Operand place = Operand::address(base, address.value);
    const Space space = instruction_.space();
    const char* spelt = space == Space::shared ? ".shared" : space == Space::global ? ".global" : "";
    out_.emit(fmt::format("{}{}.b{}", loads_ ? "ld" : "st", spelt, 8 * bytes),
              {loads_ ? value : place, loads_ ? place : value})
        .ptx_line = instruction_.ptx_line;
  }

  Builder& out_;
  const Instruction& instruction_;
  bool loads_;
  bool minor_is_dense_ = false;
  unsigned bytes_ = 0;
  unsigned packed_ = 0;
  std::vector<Cell> cells_;
  Operand stride_;
  Operand major_;
  Operand minor_;
};

void expand_product(Builder& out, const Instruction& instruction) {
  const MatrixShape shape = shape_of(instruction);
  std::vector<Type> types = instruction.types;
  if (types.size() == 2) types = {types[0], Type::f16, Type::f16, types[1]};
  if (types.size() != 4 || instruction.operands.size() != 4 || types[0] != types[3]) refuse(instruction);

  // Only f64 has an eight-row mma.sync of the right depth; other types fill the lower eight rows with zeros.
  const bool pads = shape.m == 8 && types[1] != Type::f64;
  const unsigned row_tiles = std::max(1U, shape.m / 16);
  const unsigned column_tiles = std::max(1U, shape.n / 8);
  const auto tile = [&](unsigned operand, char matrix, unsigned index, unsigned tiles) {
    const std::vector<Operand>& registers = instruction.operands[operand].parts;
    const std::size_t count = cells_of(matrix, shape, types[operand]).size() / tiles;
    if (registers.size() < count * tiles) refuse(instruction);
    Operand part = Operand::vector({});
    for (std::size_t i = 0; i < (pads && matrix != 'b' ? 2 * count : count); ++i) {
      const bool is_padding = pads && (matrix == 'a' ? i % 2 == 1 : i >= count);
      part.parts.push_back(is_padding ? out.compute(Type::b32, "mov.b32", {Operand::immediate(0)})
                                      : registers[index * count + (pads && matrix == 'a' ? i / 2 : i)]);
    }
    return part;
  };
  const auto name = [&](int i) { return magic_enum::enum_name(types[i]); };
  const std::string spelling =
      fmt::format("mma.sync.aligned.m{}n8k{}.row.col{}.{}.{}.{}.{}", types[1] == Type::f64 ? 8 : 16, shape.k,
                  instruction.has("satfinite") ? ".satfinite" : "", name(0), name(1), name(2), name(3));
  const unsigned tiles = row_tiles * column_tiles;
  for (unsigned i = 0; i < tiles; ++i)
    out.emit(spelling, {tile(0, 'c', i, tiles), tile(1, 'a', i / column_tiles, row_tiles),
                        tile(2, 'b', i % column_tiles, column_tiles), tile(3, 'c', i, tiles)})
        .ptx_line = instruction.ptx_line;
}

}  // namespace

void expand_wmma(Builder& out, const Instruction& instruction) {
  if (instruction.has("mma")) return expand_product(out, instruction);
  out.caveat("wmma loads and stores are counted as plain ones of each register; the machine code uses wider ones.");
  // The whole warp takes part, which also orders these accesses among its lanes.
  const auto join = [&] { out.emit("bar.warp.sync", {Operand::immediate(0xffffffff)}); };
  join();
  Transfer(out, instruction).emit();
  join();
}

}  // namespace warpscope::ptx
