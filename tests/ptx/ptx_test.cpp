#include <gmock/gmock.h>

#include <random>

#include "base/error.hpp"
#include "ptx/address_space.hpp"
#include "ptx/kernel.hpp"

namespace warpscope::ptx {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::string module_with(const std::string& body, const std::string& before = "") {
  return ".version 9.0\n.target sm_90\n.address_size 64\n" + before +
         ".visible .entry k(.param .u32 n, .param .u64 .ptr .align 1 out)\n{\n"
         ".reg .pred %p<3>; .reg .b32 %r<11>; .reg .b64 %rd<3>;\n" +
         body + "\nret;\n}\n";
}

Kernel kernel_with(const std::string& body, const std::string& before = "") {
  return lower(parse(module_with(body, before)), "k", {1});
}

const Instruction& first(const Kernel& kernel, Opcode opcode) {
  return *std::ranges::find(kernel.code, opcode, &Instruction::opcode);
}

TEST(PtxLowering, AKernelMayReach4096Functions) {
  const auto calling = [](int count) {
    std::string functions;
    std::string body;
    for (int i = 0; i < count; ++i) {
      functions += fmt::format(".func f{}() {{ ret; }}\n", i);
      body += fmt::format("mov.u64 %rd1, f{};\n", i);
    }
    return [=] { kernel_with(body + "call %rd1, (), prototype;", functions); };
  };
  EXPECT_NO_THROW(calling(4096)());
  EXPECT_THAT(calling(4097), ThrowsMessage<InputError>(HasSubstr("limit of 4096 functions")));
}

TEST(PtxParser, ReadsInlineAssemblyAsCompilersEmitIt) {
  const File file =
      parse(module_with("{.reg.pred p; .reg .b32 t; shfl.sync.up.b32 t|p, %r10, 1, 0, -1;"
                        "@!p ld.shared::cta.v2.u32 {%r1, _}, [%r2+-8];}"));
  const std::vector<Instruction>& code = file.functions.at(0).code;
  ASSERT_EQ(code.size(), 3U);
  EXPECT_EQ(code[0].operands[0].parts.size(), 2U);
  EXPECT_TRUE(code[1].guard->negated);
  EXPECT_EQ(code[1].guard->id, code[0].operands[0].parts[1].id);
  EXPECT_EQ(code[1].space(), Space::shared);
  EXPECT_EQ(static_cast<std::int64_t>(code[1].operands[1].value), -8);
}

TEST(PtxParser, LetsSixteenJumpsShareATable) {
  std::string body = "there: table: .branchtargets there, there;";
  for (int i = 0; i < 16; ++i) body += "brx.idx %r1, table;";
  EXPECT_EQ(parse(module_with(body)).functions.at(0).code.at(15).operands.at(1).parts.size(), 2U);
  EXPECT_THAT([&] { parse(module_with(body + "brx.idx %r1, table;")); },
              ThrowsMessage<InputError>(HasSubstr("limit of 16 jumps")));
}

TEST(PtxParser, GivesLabelsBlockScope) {
  const std::string loop = "{ again: @%p1 bra again; }";
  const Function function = parse(module_with(loop + loop)).functions.at(0);
  EXPECT_EQ(function.labels[function.code[0].operands[0].id], 0U);
  EXPECT_EQ(function.labels[function.code[1].operands[0].id], 1U);
}

TEST(PtxParser, ReadsDataPathsAndSections) {
  const File file = parse(module_with("", R"(.file 1 "a\344\270\255.cu"
      .global .align 4 .f32 t[3] = {0f3F800000, -2.0};
      .section .debug_str { here: .b8 65, 0 .b32 .debug_loc+4 })"));
  EXPECT_EQ(file.source_paths.at(1), "a\xe4\xb8\xad.cu");
  EXPECT_EQ(file.variables.at(0).bytes, 12U);
  EXPECT_EQ(file.variables[0].initial.at(7), std::byte{0xc0});
  EXPECT_EQ(file.sections.at(".debug_str").relocations.at(0).addend, 4);
}

TEST(PtxLowering, CreditsToolkitCodeToTheUsersLine) {
  const Kernel kernel = kernel_with(
      ".loc 1 7 1\n.loc 2 90 3, function_name f, inlined_at 1 7 1\n"
      ".loc 3 12 3, function_name g, inlined_at 2 90 3\n popc.b32 %r1, %r2;");
  EXPECT_EQ(first(kernel, Opcode::popc).source, (Location{1, 7}));
}

TEST(PtxLowering, AlignsParametersAndSharedArrays) {
  const Kernel kernel = kernel_with(".shared .b8 a[5]; .shared .align 8 .b8 b[8]; mov.u32 %r1, dynamic;",
                                    ".extern .shared .align 16 .b8 dynamic[];\n");
  EXPECT_EQ(kernel.parameters.at(1).offset, 8U);
  EXPECT_EQ(kernel.shared_arrays.at(1).offset, 8U);
  EXPECT_EQ(kernel.static_shared_bytes, 16U);
  EXPECT_EQ(first(kernel, Opcode::mov).operands[1].value, shared_base(2) + 16);
}

TEST(PtxLowering, RefusesByNameAndLine) {
  EXPECT_THAT([] { kernel_with(".loc 1 42 1\n tld4.r.2d.v4.s32.f32 {%r1,%r2,%r3,%r4}, [%rd1, {%r5}];"); },
              ThrowsMessage<InputError>(AllOf(HasSubstr("line 42"), HasSubstr("tld4.r.2d"))));
  EXPECT_THAT([] { kernel_with("mov.u32 %r1, %cluster_ctarank;"); },
              ThrowsMessage<InputError>(HasSubstr("%cluster_ctarank")));
  EXPECT_THROW(kernel_with("ld.param.u64 %rd1, [out+64];"), InputError);
  EXPECT_THAT([] { kernel_with("call _Z6helperv, ();", ".extern .func _Z6helperv();\n"); },
              ThrowsMessage<InputError>(HasSubstr("function helper()")));
}

/// Follows the jumps, taking the nth conditional one if bit n of `choices` is set, and lists the markers passed.
template <typename Target>
std::vector<std::uint64_t> walk(const std::vector<Instruction>& code, std::uint64_t choices, Target target) {
  std::vector<std::uint64_t> markers;
  for (std::size_t at = 0; markers.size() < 40;) {
    const Instruction& instruction = code.at(at++);
    if (instruction.opcode == Opcode::mov) markers.push_back(instruction.operands[1].value);
    if (instruction.opcode == Opcode::ret || instruction.opcode == Opcode::exit) break;
    if (instruction.opcode != Opcode::bra) continue;
    if (!instruction.guard || (choices & 1) != 0) at = target(instruction.operands[0].id);
    if (instruction.guard) choices >>= 1;
  }
  return markers;
}

TEST(PtxLowering, ReordersRandomControlFlowWithoutChangingIt) {
  std::mt19937_64 random(7);
  for (int round = 0; round < 300; ++round) {
    const unsigned count = 2 + random() % 10;
    std::string body;
    for (unsigned i = 0; i < count; ++i)
      body +=
          fmt::format("L{0}: mov.u32 %r1, {0}; {1} bra L{2};\n", i, random() % 5 == 0 ? "" : "@%p1", random() % count);
    const File file = parse(module_with(body));
    const Function& written = file.functions[0];
    const Kernel kernel = lower(file, "k", {});
    for (int path = 0; path < 8; ++path) {
      const std::uint64_t choices = random();
      ASSERT_EQ(walk(kernel.code, choices, [](std::uint32_t id) { return id; }),
                walk(written.code, choices, [&](std::uint32_t id) { return written.labels[id]; }))
          << body;
    }
    std::set<std::uint32_t> headers;
    for (std::uint32_t i = 0; i < kernel.code.size(); ++i) {
      const Instruction& jump = kernel.code[i];
      if (jump.opcode != Opcode::bra || jump.operands[0].id > i) continue;
      ASSERT_TRUE(headers.insert(jump.operands[0].id).second) << "two back edges to one header in\n" << body;
    }
  }
}

TEST(PtxLowering, DamagedTextGivesAKernelOrAnInputError) {
  const std::string whole = module_with(
      ".shared .align 4 .b8 s[64]; ld.param.u64 %rd1, [out]; L: .loc 1 2 3\n mov.u32 %r1, %tid.x;"
      "{ .param .b32 a; st.param.b32 [a], %r1; call.uni f, (a); } st.shared.u32 [s+4], %r1; bar.sync 0; @%p1 bra L;",
      ".global .u64 g = generic(g)+8;\n.func f(.param .b32 x) { .reg .b32 r; ld.param.b32 r, [x]; ret; }\n");
  std::mt19937 random(11);
  int accepted = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string text = whole;
    const std::string piece = whole.substr(random() % whole.size(), random() % 6);
    text.replace(random() % text.size(), random() % 6, piece);
    try {
      accepted += !lower(parse(text), "k", {1}).code.empty();
    } catch (const InputError& error) {
      ASSERT_STRNE(error.what(), "");
    }
  }
  EXPECT_GT(accepted, 100);
}

}  // namespace
}  // namespace warpscope::ptx
