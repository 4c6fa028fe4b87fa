#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/types.hpp"

namespace warpscope::ptx {

// A trailing underscore keeps a name clear of C++'s keywords. `print` and `fail_assert` stand for calls to vprintf
// and __assertfail.
// clang-format off
enum class Opcode : std::uint8_t {
  unknown,
  abs, activemask, add, addc, and_, atom, bar, barrier, bfe, bfi, bfind, bmsk, bra, brev, brx, call, clz, cnot,
  copysign, cos, cp, cvt, cvta, div, dp2a, dp4a, ex2, exit, fence, fma, fns, isspacep, ld, ldmatrix, ldu, lg2, lop3,
  mad, mad24, madc, match, max, mbarrier, membar, min, mma, mov, mul, mul24, nanosleep, neg, not_, or_, popc,
  prefetch, prmt, rcp, red, redux, rem, ret, rsqrt, sad, selp, set, setp, shf, shfl, shl, shr, sin, slct, sqrt, st,
  stmatrix, sub, subc, suld, sust, tanh, testp, tex, trap, vote, wmma, xor_,
  print, fail_assert,
};

enum class Special : std::uint8_t {
  tid_x, tid_y, tid_z, ntid_x, ntid_y, ntid_z, ctaid_x, ctaid_y, ctaid_z, nctaid_x, nctaid_y, nctaid_z,
  laneid, warpid, nwarpid, smid, nsmid, lanemask_eq, lanemask_le, lanemask_lt, lanemask_ge, lanemask_gt,
  clock, clock64, globaltimer, dynamic_smem_size, total_smem_size, envreg1, envreg2,
};
// clang-format on

struct Operand {
  enum class Kind : std::uint8_t {
    reg,        ///< `id` indexes the registers; `negated` for `!p`.
    immediate,  ///< `value` holds the bits. A float literal has `literal` f32 or f64.
    special,    ///< `id` is a Special.
    symbol,     ///< `name` plus `value`. Lowering leaves none.
    label,      ///< `id` numbers a label; after lowering it indexes Kernel::code.
    sink,       ///< `_`
    vector,     ///< `{a, b}`, `a|b` or a call's `(a, b)`, in `parts`.
    address,    ///< `[parts[0] + value]`. A texture's coordinates are further parts.
  };

  Kind kind = Kind::sink;
  bool negated = false;
  Type literal = Type::none;
  std::uint32_t id = 0;
  std::uint64_t value = 0;
  std::string name;
  std::vector<Operand> parts;

  static Operand reg(std::uint32_t id) { return {.kind = Kind::reg, .id = id}; }
  static Operand immediate(std::uint64_t value) { return {.kind = Kind::immediate, .value = value}; }
  static Operand label(std::uint32_t id) { return {.kind = Kind::label, .id = id}; }
  static Operand vector(std::vector<Operand> parts) { return {.kind = Kind::vector, .parts = std::move(parts)}; }
  static Operand address(Operand base, std::uint64_t offset) {
    return {.kind = Kind::address, .value = offset, .parts = {std::move(base)}};
  }

  /// An immediate's bits where an instruction or variable of `type` uses it.
  std::uint64_t bits_as(Type type) const;
};

/// What an instruction does to memory. An instruction of a Kernel has at most one: `cp.async` is lowered to a load and
/// a store.
struct Access {
  enum class Kind : std::uint8_t { load, store, atomic };

  Kind kind = Kind::load;
  Space space = Space::generic;
  std::uint8_t bytes = 0;    ///< Per lane.
  std::uint8_t operand = 0;  ///< Which operand is the address.
  bool strong = false;       ///< Volatile, relaxed or atomic: two such accesses do not race.
  bool matrix = false;       ///< `ldmatrix` or `stmatrix`: lanes name rows.
};

struct Instruction {
  Opcode opcode = Opcode::unknown;
  /// The dotted words as written, opcode first: {"ld", "global", "v4", "f32"}.
  std::vector<std::string> words;
  /// The words that are types, in order.
  std::vector<Type> types;
  /// The predicate that guards it.
  std::optional<Operand> guard;
  std::vector<Operand> operands;

  /// Its line in the PTX text. Copies made by inlining share it; 0 for what lowering adds.
  std::uint32_t ptx_line = 0;
  /// In a Function, the chain of inlined calls, innermost first. Empty in a Kernel.
  std::vector<Location> inlined;
  /// In a Kernel, the innermost line of the user's own files.
  Location source;
  /// Filled in a Kernel.
  std::optional<Access> access;

  bool has(std::string_view word) const { return std::ranges::find(words, word) != words.end(); }
  Type type() const { return types.empty() ? Type::none : types.front(); }
  /// As in "ld.global.v4.f32".
  std::string spelling() const;
  /// The first state space among its words.
  Space space() const;
  /// Lowering added it, so it is neither counted nor shown.
  bool is_synthetic() const { return ptx_line == 0; }
};

/// The instruction spelt as in "add.s32".
Instruction make_instruction(std::string_view spelling, std::vector<Operand> operands = {});
/// Sets the opcode and types from the words.
void classify(Instruction& instruction);

}  // namespace warpscope::ptx
