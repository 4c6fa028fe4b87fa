#include "cpu/reals.hpp"

/// Floating-point arithmetic. Instructions that the ISA lets approximate are computed to full precision.
namespace warpscope::cpu {
namespace {

// clang-format off
template <typename T> T add(T a, T b) { return a + b; }
template <typename T> T subtract(T a, T b) { return a - b; }
template <typename T> T multiply(T a, T b) { return a * b; }
template <typename T> T divide(T a, T b) { return a / b; }
template <typename T> T fused(T a, T b, T c) { return std::fma(a, b, c); }
template <typename T> T negate(T a) { return -a; }
template <typename T> T absolute(T a) { return std::abs(a); }
template <typename T> T reciprocal(T a) { return 1 / a; }
template <typename T> T root(T a) { return std::sqrt(a); }
template <typename T> T reciprocal_root(T a) { return static_cast<T>(1 / std::sqrt(double{a})); }
template <typename T> T power_of_two(T a) { return std::exp2(a); }
template <typename T> T hyperbolic_tangent(T a) { return std::tanh(a); }
float logarithm(float a) { return std::log2(a); }
float sine(float a) { return std::sin(a); }
float cosine(float a) { return std::cos(a); }
// clang-format on

/// `div.approx` is a product with the reciprocal, which is flushed to zero for the largest divisors.
float divide_roughly(float a, float b) { return std::abs(b) > 0x1p126F ? a * std::copysign(0.0F, b) : a / b; }

/// The `.approx.ftz.f64` forms look only at the upper word, and give only an upper word.
template <auto Function>
double on_upper_word(double a) {
  constexpr u64 upper = ~0ULL << 32;
  const double result = Function(std::bit_cast<double>(std::bit_cast<u64>(a) & upper));
  return std::bit_cast<double>(std::isnan(a) || std::isnan(result) ? upper >> 1 & upper
                                                                   : std::bit_cast<u64>(result) & upper);
}

template <typename T>
T copy_sign(T sign, T magnitude) {
  constexpr T bit = T{1} << (8 * sizeof(T) - 1);
  return (sign & bit) | (magnitude & ~bit);
}

/// A NaN gives way to a number, unless the instruction says `.NaN`; -0 is less than +0.
template <typename T, bool is_max, bool keeps_nan>
T extreme(T a, T b) {
  if (std::isnan(a) || std::isnan(b)) return keeps_nan ? a + b : std::isnan(a) ? b : a;
  const bool is_less = a < b || (a == b && std::signbit(a));
  return is_less == is_max ? b : a;
}

template <typename T>
void emit_extreme(Decoder& d, const std::vector<Operand>& operands) {
  if (d.instruction().opcode == Opcode::min)
    d.has("NaN") ? d.emit_rare<extreme<T, false, true>>(operands) : d.emit<extreme<T, false, false>>(operands);
  else
    d.has("NaN") ? d.emit_rare<extreme<T, true, true>>(operands) : d.emit<extreme<T, true, false>>(operands);
}

template <typename T>
bool is_in_class(T a, u32 classes) {
  return (classes >> std::fpclassify(a) & 1) != 0;
}

bool decode_test(Decoder& d) {
  constexpr u32 finite = 1 << FP_NORMAL | 1 << FP_SUBNORMAL | 1 << FP_ZERO;
  const u32 classes = d.has("finite")       ? finite
                      : d.has("infinite")   ? 1 << FP_INFINITE
                      : d.has("number")     ? finite | 1 << FP_INFINITE
                      : d.has("notanumber") ? 1 << FP_NAN
                      : d.has("normal")     ? 1 << FP_NORMAL | 1 << FP_ZERO
                                            : 1 << FP_SUBNORMAL;
  return with_real(d.type(), [&]<typename T>() { d.emit_rare<is_in_class<T>>(d.operands_with({classes})); });
}

template <typename T>
bool decode_single_or_double(Decoder& d) {
  constexpr bool is_single = sizeof(T) == 4;
  const FloatMode mode = FloatMode::of(d.instruction());
  const auto exact_operands = [&] {
    std::vector<Operand> operands{d.operand(0)};
    for (std::size_t i = 1; i < d.instruction().operands.size(); ++i)
      operands.push_back(flushed(d, d.operand(i), d.type()));
    return operands;
  };
  switch (d.instruction().opcode) {
    case Opcode::add: d.emit<add<T>>(mode); break;
    case Opcode::sub: d.emit<subtract<T>>(mode); break;
    case Opcode::mul: d.emit<multiply<T>>(mode); break;
    case Opcode::mad:
    case Opcode::fma: d.emit<fused<T>>(mode); break;
    case Opcode::div: d.has("approx") ? d.emit<divide_roughly>(mode) : d.emit<divide<T>>(mode); break;
    case Opcode::sqrt: d.emit<root<T>>(mode); break;
    case Opcode::rcp:
      !is_single&& d.has("approx") ? d.emit_rare<on_upper_word<reciprocal<double>>>(mode) : d.emit<reciprocal<T>>(mode);
      break;
    case Opcode::rsqrt:
      !is_single&& d.has("ftz") ? d.emit_rare<on_upper_word<reciprocal_root<double>>>(mode)
                                : d.emit<reciprocal_root<T>>(mode);
      break;
    case Opcode::neg: d.emit<negate<T>>(exact_operands()); break;
    case Opcode::abs: d.emit<absolute<T>>(exact_operands()); break;
    case Opcode::min:
    case Opcode::max: emit_extreme<T>(d, exact_operands()); break;
    case Opcode::copysign: d.emit<copy_sign<Stored<T>>>(); break;
    case Opcode::ex2: d.emit_rare<power_of_two<float>>(mode); break;
    case Opcode::lg2: d.emit_rare<logarithm>(exact_operands()); break;
    case Opcode::sin: d.emit_rare<sine>(exact_operands()); break;
    case Opcode::cos: d.emit_rare<cosine>(exact_operands()); break;
    case Opcode::tanh: d.emit_rare<hyperbolic_tangent<float>>(); break;
    default: return false;
  }
  if (d.has("sat")) d.emit<saturate<T>>({d.operand(0), d.operand(0)});
  return true;
}

template <typename Half>
double widen(u32 pair, u32 which) {
  return half_of<Half>(pair, which);
}

template <typename Half>
u32 flush_halves(u32 pair) {
  const auto kept = [&](unsigned shift) {
    return (pair >> shift & HalfFormat<Half>::infinity) != 0 ? 0xffffU : 0x8000U;
  };
  return pair & (kept(0) | kept(16) << 16);
}

double rectify(double a) { return a <= 0 ? 0 : a; }

bool emit_in_double(Decoder& d, const std::vector<Operand>& operands) {
  switch (d.instruction().opcode) {
    case Opcode::add: d.emit<add<double>>(operands); break;
    case Opcode::sub: d.emit<subtract<double>>(operands); break;
    case Opcode::mul: d.emit<multiply<double>>(operands); break;
    case Opcode::fma: d.emit<fused_for_halves<double>>(operands); break;
    case Opcode::neg: d.emit<negate<double>>(operands); break;
    case Opcode::abs: d.emit<absolute<double>>(operands); break;
    case Opcode::ex2: d.emit_rare<power_of_two<double>>(operands); break;
    case Opcode::tanh: d.emit_rare<hyperbolic_tangent<double>>(operands); break;
    case Opcode::min:
    case Opcode::max: emit_extreme<double>(d, operands); break;
    default: return false;
  }
  if (d.has("sat")) d.emit<saturate<double>>({operands[0], operands[0]});
  if (d.has("relu")) d.emit<rectify>({operands[0], operands[0]});
  return true;
}

/// Computes in double, where these operations are exact or safe to round twice.
template <typename Half>
bool decode_half(Decoder& d) {
  if (std::is_same_v<Half, f16> && decode_plain_f16(d)) return true;
  std::vector<Operand> sources(d.instruction().operands.begin() + 1, d.instruction().operands.end());
  for (Operand& source : d.has("ftz") ? std::span(sources) : std::span<Operand>()) {
    const Operand given = std::exchange(source, d.temporary(Type::b32));
    d.emit<flush_halves<Half>>({source, given});
  }
  std::vector<Operand> wide;
  while (wide.size() <= sources.size()) wide.push_back(d.temporary(Type::f64));
  std::vector halves{d.operand(0)};
  for (unsigned which = 0; which <= is_pair(d.type()); ++which) {
    for (std::size_t i = 0; i < sources.size(); ++i)
      d.emit<widen<Half>>({wide[i + 1], sources[i], Operand::immediate(which)});
    if (!emit_in_double(d, wide)) return false;
    halves.push_back(is_pair(d.type()) ? d.temporary(Type::b32) : d.operand(0));
    d.emit<nearest_half<Half>>({halves.back(), wide[0]});
  }
  if (is_pair(d.type())) d.emit<join<u32, u16>>(halves);
  if (d.has("ftz")) d.emit<flush_halves<Half>>({d.operand(0), d.operand(0)});
  return true;
}

}  // namespace

Operand flushed(Decoder& d, const Operand& operand, Type type) {
  if (type != Type::f32 || !d.has("ftz")) return operand;
  Operand result = d.temporary(Type::f32);
  d.emit<flush>({result, operand});
  return result;
}

bool decode_real(Decoder& d) {
  if (d.instruction().types.size() != 1 || d.has("xorsign") || d.has("oob")) return false;
  if (d.instruction().opcode == Opcode::testp) return decode_test(d);
  bool known = false;
  with_real(d.type(), [&]<typename T>() { known = decode_single_or_double<T>(d); });
  with_half(d.type(), [&]<typename T>() { known = decode_half<T>(d); });
  return known;
}

}  // namespace warpscope::cpu
