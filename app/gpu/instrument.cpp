#include "gpu/instrument.hpp"

#include "analysis/rules/races.hpp"
#include "gpu/instruction_writer.hpp"
#include "gpu/probe_state.hpp"

namespace warpscope::gpu {
namespace {

using ptx::Instruction;
using ptx::Opcode;
using rules::Clock;
using rules::FaultKind;
using std::to_string;

// Flags in `%next`, beside the number of the block that the lane waits in or wants.
constexpr std::uint32_t gave_way = 1U << 28;
constexpr std::uint32_t at_exchange = 1U << 29;
constexpr std::uint32_t at_barrier = 1U << 30;
constexpr std::uint32_t exited = 1U << 31;

template <typename Enum>
std::string code_of(Enum value) {
  return to_string(static_cast<unsigned>(value));
}

class Instrumenter {
 public:
  Instrumenter(const Program& program, const ProbePlan& plan, std::uint32_t architecture)
      : kernel_(program.kernel), plan_(plan), out_(architecture), user_(out_, program, plan) {
    for (std::uint32_t block = 0; block < kernel_.blocks.size(); ++block) {
      if (is_block_barrier(last_of(block))) barriers_.push_back(block);
      if (member_mask(last_of(block))) exchanges_.push_back(block);
    }
  }

  std::string write() {
    begin();
    for (std::uint32_t block = 0; block < kernel_.blocks.size(); ++block) write_block(block);
    end_sweep();
    out_.line("finish:");
    out_.probe("end_warp", {"%instructions", "%lane_instructions", "%divergent"});
    out_.line("ret;");
    out_.place_asides();
    out_.line("}}");
    return out_.finish();
  }

 private:
  std::uint32_t last_index(std::uint32_t block) const { return kernel_.blocks[block].end - 1; }
  const Instruction& last_of(std::uint32_t block) const { return kernel_.code[last_index(block)]; }

  void begin() {
    out_.line(".visible .entry {}() {{", probed_kernel_name);
    out_.line(".reg .pred %on, %logs, %takes, %test;");
    out_.line(".reg .b32 %next, %alive, %mask, %taken, %flag, %word, %clock_now, %last_store, %divergent;");
    out_.line(".reg .b64 %result, %block, %steps, %steps_at_back_edge, %instructions, %lane_instructions;");
    out_.line("// The operands of the barrier or exchange at which a lane waits.");
    out_.line(".reg .b32 %place, %kind, %members, %first, %second, %third; .reg .b64 %offered;");
    out_.line("ld.const.u64 %block, [{}+{}];", run_symbol, offsetof(RunConstants, first_block));
    out_.line("mov.u32 %word, %ctaid.x; mad.wide.u32 %block, %word, 1, %block;");
    out_.line("ld.const.u64 %result, [{}+{}]; setp.eq.u64 %logs, %result, %block;", run_symbol,
              offsetof(RunConstants, selected_block));
    for (const char* name : {"%steps", "%steps_at_back_edge", "%instructions", "%lane_instructions"})
      out_.line("mov.b64 {}, 0;", name);
    out_.line("mov.b32 %last_store, 0; mov.b32 %divergent, 0; mov.b32 %clock_now, {};", Clock::start);
    user_.declare();
    out_.probe("start_warp", {});
    out_.line("cvt.u32.u64 %alive, %result; mov.u32 %word, %lanemask_eq; and.b32 %word, %word, %alive;");
    out_.line("setp.ne.u32 %test, %word, 0; selp.b32 %next, 0, {}, %test;", exited);
  }

  /// Sets `%on`, `%mask` and `%flag` (0 or 1) to the lanes where `%on` holds; with none, jumps to `otherwise`.
  void gather(std::string_view otherwise) {
    out_.line("vote.sync.ballot.b32 %mask, %on, -1; selp.b32 %flag, 1, 0, %on;");
    out_.line("setp.eq.u32 %test, %mask, 0; @%test bra.uni {};", otherwise);
  }

  void write_block(std::uint32_t block) {
    const ptx::BasicBlock range = kernel_.blocks[block];
    const BlockFacts& facts = plan_.blocks[block];
    const Instruction& last = last_of(block);
    out_.line("block{0}: setp.eq.u32 %on, %next, {0};", block);
    gather(fmt::format("block{}", block + 1));
    out_.line("add.u64 %steps, %steps, {}; add.u64 %instructions, %instructions, {};", range.end - range.begin,
              facts.instructions);
    out_.line("popc.b32 %word, %mask; mad.wide.u32 %lane_instructions, %word, {}, %lane_instructions;",
              facts.instructions);
    if (facts.last_store) out_.line("@%on mov.b32 %last_store, {};", *facts.last_store);
    out_.line("@!%logs bra.uni entered{};", block);
    out_.probe("cold_log_block", {to_string(block), "%mask", "%clock_now"});
    out_.line("entered{}:", block);

    const bool ends_plainly =
        last.opcode != Opcode::bra && !ends_thread(last) && !is_block_barrier(last) && !member_mask(last);
    for (std::uint32_t at = range.begin; at < range.end - !ends_plainly; ++at) user_.write(at);

    if (last.opcode == Opcode::bra) {
      out_.line("and.pred %takes, %on, {};", last.guard ? user_.name(*last.guard) : "%on");
      out_.line("vote.sync.ballot.b32 %taken, %takes, -1;");
    }
    out_.probe("count_block", {to_string(block), "%mask", is_conditional_branch(last) ? "%taken" : "0"});
    out_.line("cvt.u32.u64 %word, %result; add.u32 %divergent, %divergent, %word;");
    out_.line("@%on mov.b32 %next, {};", block + 1);
    if (last.opcode == Opcode::bra)
      write_jump(block);
    else if (ends_thread(last))
      write_exit(block);
    else if (is_block_barrier(last))
      write_barrier(block);
    else if (!ends_plainly)
      write_exchange(block);
  }

  void write_jump(std::uint32_t block) {
    const Instruction& jump = last_of(block);
    const std::uint32_t target = plan_.block_of[jump.operands[0].id];
    out_.line("@%takes mov.b32 %next, {};", target);
    if (target > block) return out_.line("setp.eq.u32 %test, %taken, %alive; @%test bra.uni block{};", target);

    out_.line("setp.eq.u32 %test, %taken, 0; @%test bra.uni block{}; selp.b32 %flag, 1, 0, %takes;", block + 1);
    user_.move_to("%word", 32, jump.operands.size() > 1 ? jump.operands[1] : ptx::Operand::immediate(0));
    out_.probe("back_edge", {"%flag", to_string(last_index(block)), "%word", "%steps", "%steps_at_back_edge"});
    out_.line("setp.eq.u64 %test, %result, {}; @%test mov.b64 %steps_at_back_edge, %steps; @%test bra.uni block{};",
              code_of(Round::go), target);
    out_.line("setp.eq.u64 %test, %result, {}; @%test bra.uni finish;", code_of(Round::stop));
    out_.line("mov.b64 %steps, %steps_at_back_edge; @%takes mov.b32 %next, {};", target | gave_way);
    may_restart_ |= jump.operands.size() > 1;
  }

  void write_exit(std::uint32_t block) {
    const Instruction& last = last_of(block);
    if (last.opcode != Opcode::exit) {
      const std::string message = last.opcode == Opcode::fail_assert ? user_.name(last.operands[0]) : "0";
      out_.probe("cold_stop", {"%flag", to_string(last_index(block)), code_of(FaultKind::failed_assert), message});
      return out_.line("bra.uni finish;");
    }
    if (plan_.has_barriers) out_.probe("exit_lanes", {"%flag", "%last_store"});
    out_.line(
        "@%on mov.b32 %next, {}; xor.b32 %alive, %alive, %mask; setp.eq.u32 %test, %alive, 0; @%test bra.uni finish;",
        exited);
  }

  void write_barrier(std::uint32_t block) {
    out_.line("setp.eq.u32 %test, %mask, %alive; @%test bra.uni together{};", block);
    offer_to_barrier(block, "%on");
    out_.line("@%on mov.b32 %next, {}; bra.uni block{};", block | at_barrier, block + 1);
    out_.line("together{}:", block);
    offer_to_barrier(block, "");
    const ptx::Barrier barrier = barrier_of(last_of(block));
    barrier.threads ? wait_for_part() : wait_for_block(to_string(block));
    take_votes(barrier, block, "%on");
  }

  /// With every living lane here, no other lane's operands are in the registers, so all lanes may write them.
  void offer_to_barrier(std::uint32_t block, std::string_view lanes) {
    const ptx::Barrier barrier = barrier_of(last_of(block));
    const auto number = std::ranges::find(barriers_, block) - barriers_.begin();
    user_.move_to("%place", 32, ptx::Operand::immediate(last_index(block)), lanes);
    user_.move_to("%kind", 32, ptx::Operand::immediate(barrier.threads.has_value()), lanes);
    user_.move_to("%first", 32, barrier.threads ? barrier.id : ptx::Operand::immediate(number), lanes);
    user_.move_to("%second", 32, barrier.threads.value_or(barrier.vote.value_or(ptx::Operand::immediate(0))), lanes);
    user_.move_to("%third", 32, ptx::Operand::immediate(barrier.waits), lanes);
  }

  void wait_for_block(const std::string& block) {
    const bool has_votes = std::ranges::any_of(barriers_, [&](std::uint32_t each) { return last_of(each).has("red"); });
    out_.probe("block_barrier",
               {"%flag", "%place", block, "%first", to_string(barriers_.size() > 1), to_string(has_votes), "%second"});
    // Clock::after_barrier.
    out_.line("or.b32 %word, %clock_now, {}; setp.ne.u32 %test, %word, -1; @%test add.u32 %clock_now, %word, 1;",
              Clock::warp_mask);
  }

  void wait_for_part() {
    out_.probe("cold_partial_barrier", {"%flag", "%place", "%first", "%second", "%third"});
    out_.line("setp.ne.u64 %test, %result, 0; @%test bra.uni finish;");
  }

  void take_votes(const ptx::Barrier& barrier, std::uint32_t block, std::string_view lanes) {
    if (!barrier.result) return;
    const std::string result = user_.name(*barrier.result);
    out_.line("{{ .reg .b32 votes, arrived; mov.b64 {{votes, arrived}}, %result;");
    if (last_of(block).has("popc"))
      out_.line("@{} mov.b32 {}, votes; }}", lanes, result);
    else
      out_.line("@{} setp.{}.u32 {}, votes, {}; }}", lanes, last_of(block).has("and") ? "eq" : "ne", result,
                last_of(block).has("and") ? "arrived" : "0");
  }

  void write_exchange(std::uint32_t block) {
    const Exchange exchange = exchange_of(last_of(block));
    const auto offer = [&](const std::array<const char*, 4>& into, std::string_view lanes) {
      user_.move_to(into[0], 32, exchange.members, lanes);
      user_.move_to(into[1], 64, exchange.value, lanes);
      user_.move_to(into[2], 32, exchange.operand, lanes);
      user_.move_to(into[3], 32, exchange.clamp, lanes);
    };
    out_.line("{{ .reg .b32 members, operand, clamp; .reg .b64 value;");
    offer({"members", "value", "operand", "clamp"}, "");
    out_.line("xor.b32 %word, %alive, %mask; and.b32 %word, %word, members; setp.ne.and.u32 %test, %word, 0, %on;");
    out_.line("vote.sync.any.pred %test, %test, -1; @!%test bra.uni together;");
    offer({"%members", "%offered", "%first", "%second"}, "%on");
    out_.line("@%on mov.b32 %kind, {}; @%on mov.b32 %place, {};", code_of(exchange.kind), last_index(block));
    out_.line("@%on mov.b32 %next, {}; bra.uni block{};", block | at_exchange, block + 1);
    out_.line("together:");
    out_.probe("exchange", {code_of(exchange.kind), "%mask", "members", "value", "operand", "clamp"});
    out_.line("}}");
    take_exchanged(exchange, "%on");
  }

  void take_exchanged(const Exchange& exchange, std::string_view lanes) {
    if (exchange.result)
      out_.line("cvt.u32.u64 %word, %result; @{} mov.b32 {}, %word;", lanes, user_.name(*exchange.result));
    if (exchange.predicate)
      out_.line("@{} setp.gt.u64 {}, %result, 0xffffffff;", lanes, user_.name(*exchange.predicate));
    if (exchange.kind != rules::Collective::sync) return;
    // Clock::after_warp_sync.
    out_.line(
        "and.b32 %word, %clock_now, {0}; setp.ne.and.u32 %test, %word, {0}, {1}; @%test add.u32 %clock_now, "
        "%clock_now, 1;",
        Clock::warp_mask, lanes);
  }

  void gather_flagged(std::uint32_t flag, std::string_view otherwise) {
    out_.line("and.b32 %word, %next, {}; setp.ne.u32 %on, %word, 0;", flag);
    gather(otherwise);
  }

  /// Lanes in `%on` leave the block that they waited in, and the sweep starts again.
  void resume(std::uint32_t flag) { out_.line("@%on sub.u32 %next, %next, {}; bra.uni block0;", flag - 1); }

  /// Every living lane is parked now. The order of what is tried is the CPU engine's.
  void end_sweep() {
    out_.line("block{}:", kernel_.blocks.size());
    if (!exchanges_.empty()) release_exchanges();
    if (may_restart_) {
      gather_flagged(gave_way, "none_gave_way");
      out_.line("@%on xor.b32 %next, %next, {}; bra.uni block0; none_gave_way:", gave_way);
    }
    if (!exchanges_.empty()) {
      gather_flagged(at_exchange, "no_deadlock");
      out_.probe("cold_stop", {"%flag", "%place", code_of(FaultKind::deadlock), "0"});
      out_.line("bra.uni finish; no_deadlock:");
    }
    if (!barriers_.empty()) release_barriers();
  }

  void release_exchanges() {
    gather_flagged(at_exchange, "none_exchanged");
    out_.probe("cold_ready_lanes", {"%mask", "%alive", "%members", "%kind"});
    out_.line(
        "cvt.u32.u64 %taken, %result; mov.u32 %word, %lanemask_eq; and.b32 %word, %word, %taken; setp.ne.u32 %on, "
        "%word, 0;");
    gather("none_exchanged");
    out_.line("bfind.u32 %word, %mask; shfl.sync.idx.b32 %word, %kind, %word, 31, -1;");
    out_.probe("exchange", {"%word", "%mask", "%members", "%offered", "%first", "%second"}, false);
    for (const std::uint32_t block : exchanges_) {
      out_.line("setp.eq.and.u32 %takes, %next, {}, %on;", block | at_exchange);
      take_exchanged(exchange_of(last_of(block)), "%takes");
    }
    resume(at_exchange);
    out_.line("none_exchanged:");
  }

  void release_barriers() {
    gather_flagged(at_barrier, "finish");
    out_.line(
        "setp.ne.and.u32 %test, %kind, 0, %on; vote.sync.any.pred %test, %test, -1; @!%test bra.uni whole_block;");
    wait_for_part();
    resume(at_barrier);
    out_.line("whole_block: xor.b32 %taken, %next, {};", at_barrier);
    wait_for_block("%taken");
    for (const std::uint32_t block : barriers_) {
      out_.line("setp.eq.u32 %takes, %next, {};", block | at_barrier);
      take_votes(barrier_of(last_of(block)), block, "%takes");
    }
    resume(at_barrier);
  }

  const ptx::Kernel& kernel_;
  const ProbePlan& plan_;
  PtxWriter out_;
  InstructionWriter user_;
  std::vector<std::uint32_t> barriers_;
  std::vector<std::uint32_t> exchanges_;
  bool may_restart_ = false;
};

}  // namespace

std::string instrument(const Program& program, const ProbePlan& plan, std::uint32_t architecture) {
  const ptx::Kernel& kernel = program.kernel;
  // The probes need PTX 9.0, whatever a hand-written file says.
  const std::string version = std::stod(kernel.ptx_version) > 9 ? kernel.ptx_version : "9.0";
  return fmt::format(
      ".version {}\n.target sm_{}\n.address_size 64\n"
      ".visible .const .align 16 .b8 {}[{}];\n.extern .shared .align 128 .b8 shared_memory[];\n{}",
      version, architecture, run_symbol, sizeof(RunConstants) + kernel.parameter_bytes + 16,
      Instrumenter(program, plan, architecture).write());
}

}  // namespace warpscope::gpu
