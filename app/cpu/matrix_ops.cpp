#include <algorithm>

#include "analysis/rules/host_warp.hpp"
#include "cpu/reals.hpp"
#include "ptx/matrix_shape.hpp"

/// `mma.sync`, with the fragment layouts of the PTX manual's "Warp Level Matrix Instructions". Sums are made in
/// double and rounded once; the ISA leaves their order and precision open.
namespace warpscope::cpu {
namespace {

using rules::HostWarp;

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

/// Element `index` of each lane's part of a fragment.
Lanes<double> elements(const Context& context, std::span<const Ref> fragment, Type type, unsigned index) {
  const Ref ref = fragment[index / per_register(type)];
  if (type == Type::f64) return *context.at<Lanes<double>>(ref);
  const unsigned shift = 8 * size_of(type) * (index % per_register(type));
  const auto each = [&](auto convert) {
    return HostWarp::each([&](unsigned lane) -> double { return convert(context.at<u32>(ref)[lane] >> shift); });
  };
  switch (type) {
    case Type::f16: return each([](u32 bits) { return half_of<f16>(bits, 0); });
    case Type::bf16: return each([](u32 bits) { return half_of<bf16>(bits, 0); });
    case Type::tf32: return each([](u32 bits) { return std::bit_cast<float>(bits & ~0x1fffU); });
    case Type::f32: return each([](u32 bits) { return std::bit_cast<float>(bits); });
    case Type::u8: return each([](u32 bits) { return static_cast<s32>(bits & 0xff); });
    case Type::s8: return each([](u32 bits) { return static_cast<s32>(bits << 24) >> 24; });
    default: return each([](u32 bits) { return static_cast<s32>(bits); });
  }
}

/// Of two halves that share a register, the lower must be stored first.
void store_elements(const Context& context, std::span<const Ref> fragment, const Product& product, unsigned index,
                    const Lanes<double>& values) {
  const Ref ref = fragment[index / per_register(product.result)];
  const auto store = [&]<typename T>(T* into, auto convert) {
    commit(into, HostWarp::each([&](unsigned lane) -> T { return convert(values[lane], into[lane]); }), context.mask);
  };
  if (product.result == Type::f64) store(context.at<u64>(ref), [](double value, u64) { return to_stored(value); });
  if (product.result == Type::f32)
    store(context.at<u32>(ref), [](double value, u32) { return to_stored(static_cast<float>(value)); });
  if (product.result == Type::f16)
    store(context.at<u32>(ref), [&](double value, u32 low) {
      return index % 2 == 0 ? nearest_half<f16>(value) : low | nearest_half<f16>(value) << 16;
    });
  if (product.result == Type::s32)
    store(context.at<u32>(ref), [&](double value, u32) {
      return static_cast<s64>(product.saturates != 0 ? std::clamp(value, -0x1p31, 0x1p31 - 1) : value);
    });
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
  const auto spread = [&](unsigned operand, Type type, unsigned i, auto cell_of) {
    const Lanes<double> values = elements(context, fragments[operand], type, i);
#pragma GCC unroll 32
    for (unsigned lane = 0; lane < 32; ++lane) cell_of(lane) = values[lane];
  };
  const auto depth_of = [&](unsigned step, unsigned i) { return 4 * step * packed + i % packed; };
  for (unsigned i = 0; i < fragments[1].size() * packed; ++i) {
    const unsigned row = 8 * (i / packed % halves);
    const unsigned depth = depth_of(i / packed / halves, i);
    spread(1, product.a, i, [&](unsigned lane) -> double& { return a[row + lane / 4][depth + lane % 4 * packed]; });
  }
  for (unsigned i = 0; i < fragments[2].size() * packed; ++i) {
    const unsigned depth = depth_of(i / packed, i);
    spread(2, product.b, i, [&](unsigned lane) -> double& { return b[depth + lane % 4 * packed][lane / 4]; });
  }
  for (unsigned i = 0; i < 2 * halves; ++i)
    spread(3, product.addend, i, [&](unsigned lane) -> double& { return sum_of(lane, i); });
  for (unsigned k = 0; k < product.depth; ++k)
    for (unsigned row = 0; row < product.rows; ++row)
#pragma GCC unroll 1
      for (unsigned column = 0; column < 8; ++column)
        sums[row][column] = std::fma(a[row][k], b[k][column], sums[row][column]);
  for (unsigned i = 0; i < 2 * halves; ++i)
    store_elements(context, fragments[0], product, i, HostWarp::each([&](unsigned lane) { return sum_of(lane, i); }));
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
