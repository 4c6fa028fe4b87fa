#include <functional>

#include "cpu/reals.hpp"

/// `setp` and `set`.
namespace warpscope::cpu {
namespace {

// clang-format off
template <typename T> bool less(T a, T b) { return a < b; }
template <typename T> bool at_most(T a, T b) { return a <= b; }
template <typename T> bool equal(T a, T b) { return a == b; }
template <typename T> bool differs(T a, T b) { return a < b || b < a; }
template <typename T> bool ordered(T a, T b) { return !std::isunordered(a, b); }
u32 choose(u32 value, bool condition) { return condition ? value : 0; }
// clang-format on

template <typename Half>
float half_for_comparing(u32 pair, u32 which, u32 flushes) {
  const float value = half_of<Half>(pair, which);
  return flushes != 0 && std::abs(value) < 0x1p-14F ? 0 : value;
}

/// Every comparison is one of five, perhaps with its operands swapped or its answer inverted.
struct Comparison {
  enum class Test : u8 { less, at_most, equal, differs, ordered };

  std::string_view word;
  Test test;
  bool swaps = false;
  bool inverts = false;
};

constexpr std::array comparisons = std::to_array<Comparison>({
    {"lt", Comparison::Test::less},
    {"le", Comparison::Test::at_most},
    {"gt", Comparison::Test::less, true},
    {"ge", Comparison::Test::at_most, true},
    {"lo", Comparison::Test::less},
    {"ls", Comparison::Test::at_most},
    {"hi", Comparison::Test::less, true},
    {"hs", Comparison::Test::at_most, true},
    {"eq", Comparison::Test::equal},
    {"ne", Comparison::Test::differs},
    {"ltu", Comparison::Test::at_most, true, true},
    {"leu", Comparison::Test::less, true, true},
    {"gtu", Comparison::Test::at_most, false, true},
    {"geu", Comparison::Test::less, false, true},
    {"equ", Comparison::Test::differs, false, true},
    {"neu", Comparison::Test::equal, false, true},
    {"num", Comparison::Test::ordered},
    {"nan", Comparison::Test::ordered, false, true},
});

template <typename Operation>
void combine(Context& context, const Op& op) {
  const u32 answer = *context.at<u32>(op.refs[1]) ^ static_cast<u32>(op.value);
  commit(*context.at<u32>(op.refs[0]), Operation()(answer, *context.at<u32>(op.refs[2])), context.mask);
}

class ComparisonDecoder {
 public:
  explicit ComparisonDecoder(Decoder& d, const Comparison& comparison)
      : d_(d),
        comparison_(comparison),
        type_(d.instruction().types.back()),
        combines_(d.instruction().operands.size() > 3) {}

  void decode_setp() {
    const std::span results = d_.parts(0);
    if (results.size() == 1 && !combines_ && !comparison_.inverts) return test(results[0], 0);
    if (results.size() == 1) {
      answer(0, false, results[0]);
      return;
    }
    // Both answers are made before either is stored, since a destination may also be the third source.
    std::vector<Operand> answers;
    answers.reserve(results.size());
    for (unsigned i = 0; i < results.size(); ++i)
      answers.push_back(is_pair(type_) ? answer(i, false) : answer(0, i == 1));
    for (unsigned i = 0; i < results.size(); ++i)
      finish(results[i], answers[i], false, Operand::immediate(1), combine<std::bit_and<>>);
  }

  void decode_set() {
    const Type result = d_.type();
    const u32 one = result == Type::f32                              ? 0x3f800000
                    : result == Type::f16 || result == Type::f16x2   ? 0x3c00
                    : result == Type::bf16 || result == Type::bf16x2 ? 0x3f80
                    : is_pair(type_)                                 ? 0xffff
                                                                     : ~0U;
    const auto value = [&](const Operand& into, unsigned which) {
      d_.emit<choose>({into, Operand::immediate(one), answer(which, false)});
    };
    if (!is_pair(type_)) return value(d_.operand(0), 0);
    const std::vector halves{d_.operand(0), d_.temporary(Type::b32), d_.temporary(Type::b32)};
    value(halves[1], 0);
    value(halves[2], 1);
    d_.emit<join<u32, u16>>(halves);
  }

 private:
  Operand answer(unsigned which, bool inverts, const std::optional<Operand>& into = {}) {
    const Operand tested = d_.temporary(Type::pred);
    Operand result = into.value_or(tested);
    test(tested, which);
    const Handler handler = d_.has("or")    ? combine<std::bit_or<>>
                            : d_.has("xor") ? combine<std::bit_xor<>>
                                            : combine<std::bit_and<>>;
    finish(result, tested, inverts != comparison_.inverts, combines_ ? d_.operand(3) : Operand::immediate(1), handler);
    return result;
  }

  void finish(const Operand& result, const Operand& answer, bool inverts, const Operand& other, Handler handler) {
    d_.append(
        {.run = handler,
         .refs = {d_.destination(result, Type::pred), d_.source(answer, Type::pred), d_.source(other, Type::pred)},
         .value = inverts ? rules::all_lanes : 0});
  }

  void test(const Operand& result, unsigned which) {
    std::vector operands{result, flushed(d_, d_.operand(1), type_), flushed(d_, d_.operand(2), type_)};
    const bool is_half = with_half(type_, [&]<typename Half>() {
      for (std::size_t i = 1; i < 3; ++i) {
        const Operand pair = std::exchange(operands[i], d_.temporary(Type::f32));
        d_.emit_rare<half_for_comparing<Half>>(
            {operands[i], pair, Operand::immediate(which), Operand::immediate(d_.has("ftz"))});
      }
    });
    if (comparison_.swaps) std::swap(operands[1], operands[2]);
    const auto emit = [&]<typename T>() {
      using Test = Comparison::Test;
      switch (comparison_.test) {
        case Test::less: return d_.emit<less<T>>(operands);
        case Test::at_most: return d_.emit<at_most<T>>(operands);
        case Test::equal: return d_.emit<equal<T>>(operands);
        case Test::differs: return d_.emit<differs<T>>(operands);
        case Test::ordered:
          if constexpr (std::is_floating_point_v<T>) return d_.emit_rare<ordered<T>>(operands);
          d_.refuse();
      }
    };
    if (!with_real(is_half ? Type::f32 : type_, emit) && !with_integer(type_, emit)) d_.refuse();
  }

  Decoder& d_;
  const Comparison& comparison_;
  Type type_;
  bool combines_;
};

}  // namespace

bool decode_comparison(Decoder& d) {
  const Opcode opcode = d.instruction().opcode;
  if (opcode != Opcode::setp && opcode != Opcode::set) return false;
  const auto* comparison =
      std::ranges::find_if(comparisons, [&](const Comparison& known) { return d.has(known.word); });
  if (comparison == comparisons.end() || d.instruction().types.empty()) return false;
  ComparisonDecoder decoder(d, *comparison);
  opcode == Opcode::setp ? decoder.decode_setp() : decoder.decode_set();
  return true;
}

}  // namespace warpscope::cpu
