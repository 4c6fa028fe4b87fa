#include <algorithm>

#include "cpu/reals.hpp"
#include "ptx/matrix_shape.hpp"

/// `mma.sync`, with the fragment layouts of the PTX manual's "Warp Level Matrix Instructions". Sums are made in
/// double and rounded once; the ISA leaves their order and precision open.
namespace warpscope::cpu {
namespace {

constexpr unsigned max_depth = 32;

struct Product {
  Type result;
  Type a;
  Type b;
  Type addend;
  u8 rows;
  u8 depth;
  u16 saturates;
};

constexpr unsigned per_register(Type type) { return std::max(1U, 4 / size_of(type)); }

/// Element `index` of a lane's part of a fragment.
double element(const Context& context, std::span<const Ref> fragment, Type type, unsigned lane, unsigned index) {
  const Ref ref = fragment[index / per_register(type)];
  if (type == Type::f64) return context.at<double>(ref)[lane];
  const u32 bits = context.at<u32>(ref)[lane] >> (8 * size_of(type) * (index % per_register(type)));
  switch (type) {
    case Type::f16: return half_of<f16>(bits, 0);
    case Type::bf16: return half_of<bf16>(bits, 0);
    case Type::tf32: return std::bit_cast<float>(bits & ~0x1fffU);
    case Type::f32: return std::bit_cast<float>(bits);
    case Type::u8: return static_cast<u8>(bits);
    case Type::s8: return static_cast<s8>(bits);
    default: return static_cast<s32>(bits);
  }
}

void store_element(const Context& context, std::span<const Ref> fragment, const Product& product, unsigned lane,
                   unsigned index, double value) {
  const Ref ref = fragment[index / per_register(product.result)];
  if (product.result == Type::f64) context.at<double>(ref)[lane] = value;
  if (product.result == Type::f32) context.at<u32>(ref)[lane] = to_stored(static_cast<float>(value));
  if (product.result == Type::f16) context.at<u16>(ref)[2 * lane + index % 2] = to_stored(static_cast<f16>(value));
  if (product.result == Type::s32)
    context.at<u32>(ref)[lane] =
        static_cast<s64>(product.saturates != 0 ? std::clamp(value, -0x1p31, 0x1p31 - 1) : value);
}

/// How many registers hold D, A, B and C.
std::array<unsigned, 4> register_counts(const Product& p) {
  return {p.rows / 4U / per_register(p.result), p.rows * p.depth / 32U / per_register(p.a),
          p.depth / 4U / per_register(p.b), p.rows / 4U / per_register(p.addend)};
}

void multiply(Context& context, const Op& op) {
  const auto product = std::bit_cast<Product>(op.value);
  std::array<std::span<const Ref>, 4> fragments;
  std::size_t used = 0;
  for (unsigned i = 0; const unsigned count : register_counts(product))
    fragments[i++] = std::span(op.list).subspan(std::exchange(used, used + count), count);

  std::array<std::array<double, max_depth>, 16> a;
  std::array<std::array<double, 8>, max_depth> b;
  std::array<std::array<double, 8>, 16> sums;
  const unsigned packed = per_register(product.a);
  const unsigned halves = product.rows / 8;
  const auto sum_of = [&](unsigned lane, unsigned i) -> double& {
    return sums[lane / 4 + 8 * (i / 2)][2 * (lane % 4) + i % 2];
  };
  for (unsigned lane = 0; lane < 32; ++lane) {
    const auto depth = [&](unsigned step, unsigned i) { return (4 * step + lane % 4) * packed + i % packed; };
    for (unsigned i = 0; i < fragments[1].size() * packed; ++i)
      a[lane / 4 + 8 * (i / packed % halves)][depth(i / packed / halves, i)] =
          element(context, fragments[1], product.a, lane, i);
    for (unsigned i = 0; i < fragments[2].size() * packed; ++i)
      b[depth(i / packed, i)][lane / 4] = element(context, fragments[2], product.b, lane, i);
    for (unsigned i = 0; i < 2 * halves; ++i) sum_of(lane, i) = element(context, fragments[3], product.addend, lane, i);
  }
  for (unsigned row = 0; row < product.rows; ++row)
    for (unsigned k = 0; k < product.depth; ++k)
      for (unsigned column = 0; column < 8; ++column)
        sums[row][column] = std::fma(a[row][k], b[k][column], sums[row][column]);
  for_each_lane(context.mask, [&](unsigned lane) {
    for (unsigned i = 0; i < 2 * halves; ++i) store_element(context, fragments[0], product, lane, i, sum_of(lane, i));
  });
}

}  // namespace

bool decode_matrix(Decoder& d) {
  const ptx::Instruction& instruction = d.instruction();
  if (instruction.opcode != Opcode::mma) return false;
  const ptx::MatrixShape shape = shape_of(instruction);
  const std::vector<Type>& types = instruction.types;
  const auto is_narrow = [](Type type) { return size_of(type) == 0; };
  if (types.size() != 4 || std::ranges::any_of(types, is_narrow) || size_of(types[1]) != size_of(types[2]) ||
      instruction.operands.size() != 4)
    return false;
  if ((shape.m != 8 && shape.m != 16) || shape.n != 8 || shape.k == 0 || shape.k > max_depth ||
      shape.k % (4 * per_register(types[1])) != 0)
    return false;

  const Product product{
      types[0], types[1], types[2], types[3], static_cast<u8>(shape.m), static_cast<u8>(shape.k), d.has("satfinite")};
  Op op{.run = fastest<multiply>(), .value = std::bit_cast<u64>(product)};
  for (unsigned i = 0; const unsigned count : register_counts(product)) {
    if (count == 0 || d.parts(i).size() != count) return false;
    const Type held = types[i] == Type::f64 ? Type::f64 : Type::b32;
    for (const Operand& part : d.parts(i)) op.list.push_back(i == 0 ? d.destination(part, held) : d.source(part, held));
    ++i;
  }
  d.append(std::move(op));
  return true;
}

}  // namespace warpscope::cpu
