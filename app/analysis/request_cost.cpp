#include "analysis/request_cost.hpp"

#include <bit>
#include <map>

#include "analysis/rules/counting.hpp"
#include "analysis/rules/host_warp.hpp"
#include "ptx/address_space.hpp"

namespace warpscope {

MachineRequest machine_request(const Program& program, const Step& step, const LoggedAccess& access) {
  const ptx::Access& written = *program.kernel.code[step.instruction].access;
  const Fate fate = program.machine.fate_of(step.instruction);
  const bool is_widened = fate.kind == Fate::Kind::widened;
  MachineRequest request{.space = access.space,
                         .kind = written.kind,
                         .matrix = written.matrix,
                         .bytes = is_widened ? fate.bytes : written.bytes,
                         .mask = fate.kind == Fate::Kind::merged || fate.kind == Fate::Kind::removed ? 0 : access.mask};
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    const std::uint64_t address = access.addresses[lane] + (is_widened ? fate.offset : 0);
    request.addresses[lane] = access.space == ptx::Space::shared ? ptx::shared_offset_of(address) : address;
  }
  return request;
}

BankCost bank_cost(const MachineRequest& request) {
  const rules::HostWarp warp;
  rules::Site site{};
  site.kind_code = static_cast<unsigned>(request.kind);
  site.log2_counted_bytes = std::countr_zero(request.bytes);
  site.is_matrix = request.matrix;
  const auto address = warp.each([&](unsigned lane) { return static_cast<std::uint32_t>(request.addresses[lane]); });
  const unsigned log2_phase = rules::log2_lanes_per_phase(warp, site, request.mask, address);
  const auto pass = rules::pass_in_phase(warp, site, request.mask, address, log2_phase);

  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> served;
  for (unsigned lane = 0; lane < warp_size; ++lane)
    if (rules::has_lane(request.mask, lane)) served[{lane >> log2_phase, pass[lane]}] |= 1U << lane;
  BankCost cost;
  for (const auto& [turn, lanes] : served) {
    cost.passes.push_back({turn.first, lanes});
    cost.ideal += turn.second == 0;
  }
  return cost;
}

}  // namespace warpscope
