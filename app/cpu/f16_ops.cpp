#include <immintrin.h>

#include "cpu/reals.hpp"

/// The commonest f16 arithmetic, on processors that convert that type themselves.
namespace warpscope::cpu {
namespace {

/// a * b + c for both halves of each lane. `value` has the result's bits.
[[gnu::target("avx2,f16c"), gnu::flatten]] void fuse_pairs(Context& context, const Op& op) {
  std::array<std::array<float, 64>, 3> wide;
  for (unsigned source = 0; source < 3; ++source)
    for (unsigned run = 0; run < 8; ++run)
      _mm256_storeu_ps(&wide[source][8 * run], _mm256_cvtph_ps(context.at<__m128i_u>(op.refs[1 + source])[run]));
  std::array<float, 64> sums;
  for (unsigned i = 0; i < sums.size(); ++i)
    sums[i] = std::bit_cast<float>(to_stored(fused_for_halves(wide[0][i], wide[1][i], wide[2][i])));
  Lanes<u32> results;
  for (unsigned run = 0; run < 8; ++run)
    _mm_storeu_si128(reinterpret_cast<__m128i_u*>(&results[4 * run]),
                     _mm256_cvtps_ph(_mm256_loadu_ps(&sums[8 * run]), _MM_FROUND_TO_NEAREST_INT));
  for (u32& result : results) result &= op.value;
  commit(context.at<u32>(op.refs[0]), results, context.mask);
}

}  // namespace

bool decode_plain_f16(Decoder& d) {
  if (!has_avx2 || d.has("ftz") || d.has("sat") || d.has("relu")) return false;
  const auto both = [](u32 half) { return Operand::immediate(half << 16 | half); };
  std::array<Operand, 3> terms;
  switch (d.instruction().opcode) {
    case Opcode::add: terms = {d.operand(1), both(0x3c00), d.operand(2)}; break;  // Times 1.
    case Opcode::sub: terms = {d.operand(2), both(0xbc00), d.operand(1)}; break;  // Times -1.
    case Opcode::mul: terms = {d.operand(1), d.operand(2), both(0x8000)}; break;  // Plus -0.
    case Opcode::fma: terms = {d.operand(1), d.operand(2), d.operand(3)}; break;
    default: return false;
  }
  Op op{.run = fuse_pairs, .value = is_pair(d.type()) ? 0xffffffffU : 0xffffU};
  for (std::size_t i = 0; i < terms.size(); ++i) op.refs[1 + i] = d.source(terms[i], Type::b32);
  op.refs[0] = d.destination(d.operand(0), Type::b32);
  d.append(std::move(op));
  return true;
}

}  // namespace warpscope::cpu
