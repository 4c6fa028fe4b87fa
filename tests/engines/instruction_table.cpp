#include "engines/instruction_table.hpp"

#include <fmt/format.h>

#include <iterator>
#include <sstream>

#include "ptx/parse_data.hpp"

namespace warpscope::testing {
namespace {

std::vector<std::string> words_of(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

/// "a{b,c}d{e,}" stands for abde, abd, acde and acd.
std::vector<std::string> expand(const std::string& pattern) {
  const std::size_t open = pattern.find('{');
  if (open == std::string::npos) return {pattern};
  const std::size_t close = pattern.find('}', open);
  std::vector<std::string> all;
  for (std::size_t from = open + 1; from <= close;) {
    const std::size_t to = pattern.find_first_of(",}", from);
    for (const std::string& rest : expand(pattern.substr(close + 1)))
      all.push_back(pattern.substr(0, open) + pattern.substr(from, to - from) + rest);
    from = to + 1;
  }
  return all;
}

class Table {
 public:
  /// Adds each spelling of `pattern`. In `operands`, T is its last type, U the one before, and W is T at twice the
  /// width. `statements` wraps it, with {0} for the spelling and {1} for T's width.
  void add(const std::string& pattern, const std::string& operands, const std::string& statements = "") {
    for (const std::string& spelling : expand(pattern)) {
      const std::vector<ptx::Type> spelt = ptx::make_instruction(spelling).types;
      InstructionCase& added =
          cases.emplace_back(spelling, std::vector<ptx::Type>(), relative_error, absolute_error, largest_input);
      for (const std::string& word : words_of(operands)) {
        added.text += fmt::format("{} {}", added.types.empty() ? "" : ",", "DABCE"[added.types.size()]);
        added.types.push_back(word == "T"   ? spelt.back()
                              : word == "U" ? spelt.front()
                              : word == "W" ? (size_of(spelt.back()) == 2 ? ptx::Type::b32 : ptx::Type::b64)
                                            : ptx::type_named(word));
      }
      added.text = statements.empty() ? added.text + ";"
                                      : fmt::format(fmt::runtime(statements), spelling, 8 * size_of(spelt.back()));
    }
  }

  std::vector<InstructionCase> cases;
  double relative_error = 0;
  double absolute_error = 0;
  double largest_input = 0;
};

void add_integers(Table& t) {
  t.add("{add,sub,mul.lo,mul.hi,div,rem,min,max}.{s,u}{16,32,64}", "T T T");
  t.add("{add,sub}.sat.s32", "T T T");
  t.add("mul.wide.{s,u}{16,32}", "W T T");
  t.add("{mad.lo,mad.hi,sad}.{s,u}{16,32,64}", "T T T T");
  t.add("mad.wide.{s,u}{16,32}", "W T T W");
  t.add("mul24.{lo,hi}.{s,u}32", "T T T");
  t.add("mad24.{lo,hi}.{s,u}32", "T T T T");
  t.add("{abs,neg}.s{16,32,64}", "T T");
  t.add("{dp4a,dp2a.lo,dp2a.hi}.{s32,u32}.{s32,u32}", "u32 u32 u32 u32");
  t.add("addc.u{32,64}", "T T T T", "add.cc.u{1} D, A, B; {0} D, C, A;");
  t.add("subc.u{32,64}", "T T T T", "sub.cc.u{1} D, A, B; {0} D, C, A;");
  t.add("madc.hi.u{32,64}", "T T T T", "mad.lo.cc.u{1} D, A, B, C; {0} D, A, B, C;");
  t.add("{and,or,xor}.{pred,b16,b32,b64}", "T T T");
  t.add("not.{pred,b16,b32,b64}", "T T");
  t.add("{cnot,brev}.b{32,64}", "T T");
  t.add("{popc,clz}.b{32,64}", "u32 T");
  t.add("bfind{,.shiftamt}.{s,u}{32,64}", "u32 T");
  t.add("{shl.b,shr.s,shr.u}{16,32,64}", "T T none");
  t.add("shf.{l,r}.{wrap,clamp}.b32", "T T T none");
  t.add("bfe.{s,u}{32,64}", "T T none none");
  t.add("bfi.b{32,64}", "T T T none none");
  t.add("bmsk.{wrap,clamp}.b32", "T none none");
  t.add("prmt.b32", "T T T T");
  t.add("lop3.b32", "T T T T", "{0} D, A, B, C, 0x6b;");
  t.add("fns.b32", "T T none none", "and.b32 B, B, 31; and.b32 C, C, 7; sub.s32 C, C, 3; {0} D, A, B, C;");
  t.add("selp.{b16,b32,f64}", "T T T pred");
  t.add("slct.b32.{s32,f32}", "U U U T");
  t.add("mov.b32", "T b16 b16", "{0} D, {{A, B}};");
  t.add("mov.b64", "T b16 b16 b16", "{0} D, {{A, B, C, A}};");
  t.add("mov.b64", "b32 T", "{0} {{_, D}}, A;");
}

void add_reals(Table& t) {
  t.add("{add,sub,mul,div}.{rn,rz,rm,rp}.{f32,ftz.f32,f64}", "T T T");
  t.add("add.rn.sat.f32", "T T T");
  t.add("fma.{rn,rz,rm,rp}.{f32,ftz.f32,f64}", "T T T T");
  t.add("{sqrt,rcp}.{rn,rz,rm,rp}.{f32,ftz.f32,f64}", "T T");
  t.add("{abs,neg}.{f32,ftz.f32,f64,f16,f16x2,bf16,bf16x2}", "T T");
  t.add("{min,max}.{f32,ftz.f32,NaN.f32,f64,f16,NaN.f16x2,bf16,bf16x2}", "T T T");
  t.add("copysign.{f32,f64}", "T T T");
  t.add("testp.{finite,infinite,number,notanumber,normal,subnormal}.{f32,f64}", "pred T");
  t.add("{add,sub,mul}.rn.{f16,f16x2,ftz.f16,sat.f16x2,bf16,bf16x2}", "T T T");
  t.add("fma.rn.{f16,f16x2,relu.f16,bf16,bf16x2}", "T T T T");
}

void add_comparisons(Table& t) {
  t.add("setp.{eq,ne,lt,le,gt,ge}.{s16,u16,s32,u32,s64,u64}", "pred T T");
  t.add("setp.{eq,ne,lt,le,gt,ge,equ,neu,ltu,leu,gtu,geu,num,nan}.{f32,f64}", "pred T T");
  t.add("setp.{eq,ltu}.{ftz.f32,f16,bf16}", "pred T T");
  t.add("setp.{lt,geu}.{and,or,xor}.f32", "pred T T pred");
  t.add("setp.lt.or.s32", "pred T T pred", "{{ .reg .pred first; {0} first|D, A, B, !C; }}");
  t.add("setp.gt.f16x2", "pred T T", "{{ .reg .pred first; {0} first|D, A, B; }}");
  t.add("set.{lt.u32.s32,neu.f32.f32,le.f16x2.f16x2,eq.u32.f16x2}", "U T T");
}

void add_conversions(Table& t) {
  t.add("cvt.{s8,u8,s16,u16,s32,u32,s64,u64}.{s8,u8,s16,u32,s32,s64}", "U T");
  t.add("cvt.sat.{s8,u8,s16,u16,u32}.{s32,s64,u64}", "U T");
  t.add("cvt.{rni,rzi,rmi,rpi}.{s32,u32,s64,u64}.{f32,f64}", "U T");
  t.add("cvt.rzi.{s8,u8,s16,u16}.{f32,f64}", "U T");
  t.add("cvt.{rzi,rni}.{s16,s32,u64}.{f16,bf16}", "U T");
  t.add("cvt.rpi.ftz.s32.f32", "U T");
  t.add("cvt.{rn,rz,rm,rp}.{f32,f64,f16,bf16}.{s32,u32,s64,u64}", "U T");
  t.add("cvt.rn.f32.{s8,u8,s16,u16}", "U T");
  t.add("cvt.{rni,rzi,rmi,rpi}.{f32.f32,f64.f64,f16.f16}", "U T");
  t.add("cvt.{rn,rz,rm,rp}.{f32.f64,f16.f32,bf16.f32,f16.f64}", "U T");
  t.add(
      "cvt.{f64.f32,ftz.f64.f32,f32.f16,f32.bf16,sat.f32.f32,ftz.f32.f32,rn.ftz.f32.f64,rn.relu.f16.f32,rn.satfinite."
      "f16.f32}",
      "U T");
  t.add("cvt.{rna,rn,rz}.tf32.f32", "b32 T");
  t.add("cvt.rn.{f16x2,bf16x2}.f32", "U T T");
}

void add_atomics_and_exchanges(Table& t) {
  const std::string atomic = "st.global.b{1} [OUT], A; {0} D, [OUT], B; ld.volatile.global.b{1} D, [OUT];";
  t.add("atom.global.{add.u32,add.u64,add.f32,add.f64,inc.u32,dec.u32,exch.b32,and.b32,or.b64,xor.b32}", "T T T",
        atomic);
  t.add("atom.global.{min,max}.{s,u}{32,64}", "T T T", atomic);
  t.add("atom.global.add.noftz.{f16,f16x2,bf16,bf16x2}", "T T T", atomic);
  t.add("atom.global.cas.b{16,32,64}", "T T T T",
        "st.global.b{1} [OUT], A; {0} D, [OUT], B, C; ld.volatile.global.b{1} D, [OUT];");
  for (const char* clamp : {"0", "31", "0x1800", "0x181f", "0x1005"}) {
    t.add("shfl.sync.{up,down,bfly,idx}.b32", "T T none", fmt::format("{{0}} D, A, B, {}, -1;", clamp));
    t.add("shfl.sync.{up,down}.b32", "pred T none", fmt::format("{{0}} A|D, A, B, {}, -1;", clamp));
  }
  t.add("vote.sync.{all,any,uni}.pred", "pred pred", "{0} D, A, -1;");
  t.add("vote.sync.ballot.b32", "T pred", "{0} D, !A, -1;");
  t.add("match.{any,all}.sync.b{32,64}", "b32 T", "{0} D, A, -1;");
  t.add("redux.sync.{add.s32,min.s32,min.u32,max.s32,max.u32,and.b32,or.b32,xor.b32}", "T T", "{0} D, A, -1;");
}

/// The bounds are those that the PTX manual gives for each instruction, plus our own rounding.
void add_approximations(Table& t) {
  t.relative_error = 0x1p-21;
  t.add("{rcp,sqrt,rsqrt,ex2}.approx.{f32,ftz.f32}", "T T");
  t.add("div.{full,approx}.{f32,ftz.f32}", "T T T");
  t.add("rsqrt.approx.f64", "T T");
  t.absolute_error = 0x1p-20;
  t.add("lg2.approx.{f32,ftz.f32}", "T T");
  t.largest_input = 3.14159;
  t.add("{sin,cos}.approx.{f32,ftz.f32}", "T T");
  t.largest_input = t.absolute_error = 0;
  t.relative_error = 0x1p-19;
  t.add("{rcp,rsqrt}.approx.ftz.f64", "T T");
  t.relative_error = 0x1p-10;
  t.add("tanh.approx.f32", "T T");
}

}  // namespace

const std::vector<InstructionCase>& instruction_cases() {
  static const std::vector<InstructionCase> cases = [] {
    Table table;
    for (const auto add :
         {add_integers, add_reals, add_comparisons, add_conversions, add_atomics_and_exchanges, add_approximations})
      add(table);
    return table.cases;
  }();
  return cases;
}

}  // namespace warpscope::testing
