#include <fmt/format.h>
#include <magic_enum/magic_enum.hpp>

#include <bit>
#include <cmath>
#include <span>

#include "engines/instruction_table.hpp"
#include "ptx/address_space.hpp"
#include "support/bytes_of.hpp"

namespace warpscope::testing {
namespace {

using ptx::Type;
using u64 = std::uint64_t;

constexpr unsigned paired_edges = 16;
constexpr unsigned operands = 4;

u64 scramble(u64 x) {
  for (int round = 0; round < 3; ++round) x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9 + 1;
  return x ^ x >> 32;
}

std::vector<u64> integer_edges(unsigned bits) {
  const u64 sign = 1ULL << (bits - 1);
  return {0,
          1,
          2,
          3,
          7,
          255,
          256,
          sign / 2,
          sign - 1,
          sign,
          sign + 1,
          -1ULL,
          -2ULL,
          -129ULL,
          0x5555555555555555,
          0x123456789abcdef1,
          127,
          128,
          32767,
          32768,
          65504,
          65520,
          65535,
          65536,
          (1 << 24) + 1,
          (1 << 25) + 3,
          -32769ULL,
          0x7fffffff,
          0x80000000,
          0xffffffff,
          (1ULL << 53) + 1};
}

/// For a format with that many bits of exponent and fraction.
std::vector<u64> real_edges(unsigned exponent_bits, unsigned fraction_bits) {
  const u64 unit = 1ULL << fraction_bits;
  const u64 sign = unit << exponent_bits;
  const u64 infinity = sign - unit;
  const u64 one = (infinity >> 1) & ~(unit - 1);
  const auto power = [&](int exponent) { return std::min<u64>(infinity, one + exponent * unit); };
  std::vector<u64> edges{0,
                         sign,
                         one,
                         sign | one,
                         one + 1,
                         one + unit / 2,
                         sign | (power(1) + unit / 4),
                         power(-1),
                         1,
                         sign | (unit - 1),
                         unit,
                         infinity - 1,
                         infinity,
                         sign | infinity,
                         infinity | unit / 2,
                         power(-2) + unit / 3,
                         power(-1) - 1};
  for (const int exponent : {7, 8, 15, 16, 23, 31, 32, 63, 64, 127, -14})
    edges.insert(edges.end(),
                 {power(exponent), power(exponent) - 1, sign | power(exponent), sign | (power(exponent) + 1)});
  return edges;
}

u64 real_input(unsigned exponent_bits, unsigned fraction_bits, u64 choice, u64 noise) {
  const std::vector<u64> edges = real_edges(exponent_bits, fraction_bits);
  if (choice < edges.size()) return edges[choice];
  // Within a few powers of two of 1, where sums and products round in every way.
  const u64 exponent = (1ULL << (exponent_bits - 1)) - 5 + (noise >> 58) % 10;
  return ((noise >> 57 & 1) << exponent_bits | exponent) << fraction_bits | (noise & ((1ULL << fraction_bits) - 1));
}

unsigned register_bits(Type type) { return type == Type::none ? 32 : std::max(16U, 8 * size_of(type)); }

std::string statements_of(const InstructionCase& each, std::size_t number) {
  std::string text =
      fmt::format("{{ .reg .b64 OUT, bits; add.u64 OUT, out, {};\n", number * InstructionKernel::threads * sizeof(u64));
  for (std::size_t i = 0; i < each.types.size(); ++i) {
    const char name = "DABCE"[i];
    const Type type = each.types[i];
    text += type == Type::pred ? fmt::format(".reg .pred {};", name)
                               : fmt::format(".reg .b{} {};", register_bits(type), name);
    if (i == 0) continue;
    const u64 offset = (static_cast<u64>(type) * operands + i - 1) * InstructionKernel::threads * sizeof(u64);
    text += type == Type::pred ? fmt::format("ld.global.b64 bits, [in+{}]; setp.ne.b64 {}, bits, 0;\n", offset, name)
                               : fmt::format("ld.global.b{} {}, [in+{}];\n", register_bits(type), name, offset);
  }
  return text + each.text +
         (each.types[0] == Type::pred ? "selp.b64 bits, 1, 0, D; st.global.b64 [OUT], bits; }\n"
                                      : fmt::format("st.global.b{} [OUT], D; }}\n", register_bits(each.types[0])));
}

}  // namespace

u64 InstructionKernel::input(Type type, unsigned operand, unsigned thread) {
  const u64 noise = scramble(thread * operands + operand);
  const u64 choice = thread >= paired_edges * paired_edges ? (thread + 37 * operand) % 128
                     : operand == 0                        ? thread / paired_edges
                     : operand == 1                        ? thread % paired_edges
                                                           : noise % paired_edges;
  const auto pair = [&](unsigned exponent, unsigned fraction) {
    return real_input(exponent, fraction, choice, noise) | real_input(exponent, fraction, noise % 80, scramble(noise))
                                                               << 16;
  };
  switch (type) {
    case Type::none: return noise % 4 == 0 ? std::array{0, 16, 31, 32, 33, 63, 64, 255}[noise / 4 % 8] : noise / 4 % 40;
    case Type::pred: return thread < 64 ? thread / 32 : noise % 2;
    case Type::f16: return real_input(5, 10, choice, noise);
    case Type::bf16: return real_input(8, 7, choice, noise);
    case Type::f16x2: return pair(5, 10);
    case Type::bf16x2: return pair(8, 7);
    case Type::f32: return real_input(8, 23, choice, noise);
    case Type::f64: return real_input(11, 52, choice, noise);
    default: break;
  }
  const std::vector<u64> edges = integer_edges(8 * size_of(type));
  return choice < edges.size() ? edges[choice] : noise >> (noise % 4 * 16);
}

InstructionKernel::InstructionKernel() {
  std::string text =
      ".version 9.0\n.target sm_90\n.address_size 64\n.visible .entry every(.param .u64 inputs, .param .u64 outputs) "
      "{\n"
      ".reg .b64 in, out; .reg .b32 thread; ld.param.u64 in, [inputs]; ld.param.u64 out, [outputs];\n"
      "mov.u32 thread, %tid.x; mad.wide.u32 in, thread, 8, in; mad.wide.u32 out, thread, 8, out;\n";
  for (std::size_t i = 0; i < instruction_cases().size(); ++i) text += statements_of(instruction_cases()[i], i);
  text += "ret; }\n";
  program = std::make_shared<Program>(
      Program{.kernel = ptx::lower(ptx::parse(text), "every", {}), .ptx_text = std::make_shared<std::string>(text)});

  std::vector<u64> inputs;
  for (const Type type : magic_enum::enum_values<Type>())
    for (unsigned i = 0; i < operands * threads; ++i) inputs.push_back(input(type, i / threads, i % threads));
  launch = {.block = {threads},
            .parameters = *bytes_of(std::vector{ptx::buffer_address(0), ptx::buffer_address(1)}),
            .buffers = {{.name = "in", .contents = bytes_of(inputs)},
                        {.name = "out", .contents = bytes_of(std::vector<u64>(instruction_cases().size() * threads))}}};
}

}  // namespace warpscope::testing
