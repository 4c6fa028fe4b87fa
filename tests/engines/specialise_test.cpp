#include "ptx/specialise.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "support/analyze.hpp"

namespace warpscope::testing {
namespace {

std::string kernel_with(std::string_view parameters, std::string_view body) {
  return fmt::format(
      ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry k({}) {{\n"
      ".reg .pred %p<999>; .reg .b16 %x16_<999>; .reg .b32 %x32_<999>; .reg .b64 %x64_<999>, %out;\n{}\nret; }}",
      parameters, body);
}

std::vector<std::string> specialised(const std::string& text, std::vector<std::optional<std::uint64_t>> arguments) {
  std::vector<std::string> spellings;
  for (const ptx::Instruction& each : ptx::specialise(ptx::parse(text).functions.at(0), arguments).code)
    spellings.push_back((each.guard ? "@" : "") + each.spelling());
  return spellings;
}

TEST(Specialising, KeepsOnlyWhatTheArgumentsLeaveOpen) {
  const std::string text = kernel_with(".param .u64 out, .param .u32 flags", R"(
      ld.param.u64 %out, [out]; ld.param.u8 %x32_0, [flags+1];
      mov.u32 %x32_1, 0;
      setp.eq.u32 %p0, %x32_0, 0; @%p0 bra done;
      again: add.u32 %x32_1, %x32_1, 1; setp.lt.u32 %p1, %x32_1, %x32_0; @%p1 bra again;
      done: st.global.u32 [%out], %x32_1;)");
  using ::testing::ElementsAre;
  EXPECT_THAT(specialised(text, {{}, 0x00ff}), ElementsAre("ld.param.u64", "mov.b32", "bra", "st.global.u32", "ret"));
  // A counter is not known, though it starts so.
  EXPECT_THAT(specialised(text, {{}, 0x0300}), ElementsAre("ld.param.u64", "mov.b32", "mov.u32", "add.u32",
                                                           "setp.lt.u32", "@bra", "st.global.u32", "ret"));
  EXPECT_EQ(specialised(text, {{}, {}}).size(), 10);
}

/// Step n sets register n of each kind, from earlier ones and from literals at the edges of the types.
std::string random_steps(std::mt19937& random, unsigned steps) {
  const auto one_of = [&]<typename T>(std::initializer_list<T> all) { return all.begin()[random() % all.size()]; };
  std::string body = "mov.pred %p0, -1; mov.b16 %x16_0, -3; mov.b32 %x32_0, -77; mov.b64 %x64_0, 0x8123456789abcdef;\n";
  for (unsigned n = 1; n <= steps; ++n) {
    const auto any = [&](unsigned bits) { return fmt::format("%x{}_{}", bits, random() % n); };
    const auto value = [&](unsigned bits) {
      return random() % 3 != 0 ? any(bits) : std::to_string(one_of({0, 1, -1, 7, 15, 16, 31, 32, 63, 64, 200, -32768}));
    };
    const auto sign = [&] { return one_of({'s', 'u'}); };
    const unsigned tested = one_of({16, 32, 64});
    body += random() % 3 != 0
                ? fmt::format("setp.{}.{}{} %p{}, {}, {};", one_of({"eq", "ne", "lt", "le", "gt", "ge"}), sign(),
                              tested, n, any(tested), value(tested))
                : fmt::format("{}.pred %p{}, %p{}, %p{};", one_of({"and", "or", "xor"}), n, random() % n, random() % n);
    for (const unsigned bits : {16, 32, 64}) {
      const std::string made = fmt::format("{} %x{}_{}", bits, bits, n);
      const unsigned from = one_of({8, 16, 32, 64});
      body += one_of({fmt::format("{}{}, {}, {};", one_of({"add.s", "sub.s", "and.b", "or.b", "xor.b"}), made,
                                  any(bits), value(bits)),
                      fmt::format("{}{}, {}, {};", one_of({"shl.b", "shr.u", "shr.s"}), made, any(bits), value(32)),
                      fmt::format("not.b{}, {};", made, any(bits)),
                      fmt::format("selp.b{}, {}, {}, %p{};", made, value(bits), value(bits), n),
                      fmt::format("cvt.{}{}.{}{}, {};", sign(), bits, sign(), fmt::format("{} %x{}_{}", from, bits, n),
                                  any(std::max(from, 16U)))});
      body += fmt::format("st.global.b{} [%out+{}], %x{}_{};\n", bits, 8 * (3 * (n - 1) + bits / 32), bits, n);
    }
  }
  return body;
}

/// The CPU engine's integer instructions are in turn held to an H100's.
TEST(Specialising, ComputesWhatTheCpuEngineDoes) {
  constexpr unsigned steps = 120;
  std::mt19937 random(4);
  for (int round = 0; round < 3; ++round) {
    const std::string text = kernel_with(".param .u64 out", "ld.param.u64 %out, [out];" + random_steps(random, steps));
    const ptx::Function folded =
        ptx::specialise(ptx::parse(text).functions.at(0), std::vector<std::optional<std::uint64_t>>(1));
    std::map<std::uint32_t, std::uint64_t> literals;
    std::vector<std::uint64_t> stored;
    for (const ptx::Instruction& each : folded.code) {
      if (each.opcode == ptx::Opcode::mov) literals[each.operands[0].id] = each.operands[1].value;
      if (each.opcode == ptx::Opcode::st) stored.push_back(literals.at(each.operands[1].id));
    }
    const Result ran = analyze_text(text, {"k", "1", "1", {{"param_0", fmt::format("u64[{}]:zeros", 3 * steps)}}});
    ASSERT_EQ(stored, ran.read<std::uint64_t>("param_0")) << text;
  }
}

}  // namespace
}  // namespace warpscope::testing
