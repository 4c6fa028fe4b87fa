#include "compile/assemble.hpp"

#include <algorithm>

#include "analysis/device.hpp"
#include "analysis/values.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "compile/cache.hpp"
#include "compile/compile.hpp"
#include "compile/toolkit.hpp"

namespace warpscope {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr const char* cubin_name = "kernel.cubin";

/// Leaves the cubin in `folder` and returns what ptxas said.
std::string run_ptxas(const TemporaryFolder& folder, const std::string& ptx, std::uint32_t architecture,
                      std::vector<std::string> options, const std::stop_token& stop) {
  folder.write("kernel.ptx", ptx);
  const std::string target = fmt::format("sm_{}", architecture);
  const bool is_specific = ptx.find(".target " + target + 'a') != npos;
  options.insert(options.begin(),
                 {"ptxas", "kernel.ptx", "-o", cubin_name, "-arch=" + target + (is_specific ? "a" : "")});
  ProcessResult result = run_tool(options, folder.path(), stop);
  if (result.status != 0 && result.errors.find("Unresolved extern") != npos) {
    options.emplace_back("--compile-only");  // Another kernel of the file needs linking.
    result = run_tool(options, folder.path(), stop);
  }
  if (result.status == 0) return result.errors + result.output;
  if (result.errors.find("too much shared data") != npos)
    throw InputError(
        "the kernel declares more shared memory than the limit of {} bytes; for more, use extern __shared__ and "
        "--shared",
        default_shared_limit_bytes);
  const std::vector<std::string_view> lines = split(result.errors, '\n');
  const auto error =
      std::ranges::find_if(lines, [](auto line) { return line.find("error") != npos || line.find("fatal") != npos; });
  throw InputError("the kernel cannot be assembled for {}: {:.400}", target,
                   error != lines.end() ? *error : result.errors);
}

template <typename Make>
std::string cached(const CacheEntry& entry, const Make& make) {
  if (auto parts = entry.load(); parts && parts->size() == 1) return std::move(parts->front());
  std::string made = make();
  entry.store({made});
  return made;
}

CacheEntry entry_for(std::string_view what, const AssembledKernel& kernel) {
  return CacheEntry({what, kernel.ptx, kernel.symbol, std::to_string(kernel.architecture)});
}

std::string entry_option(const std::string& symbol) { return "--entry=" + symbol; }

std::optional<std::int64_t> number_after(std::string_view text, std::string_view label) {
  const std::size_t at = text.find(label);
  if (at == npos) return std::nullopt;
  text.remove_prefix(at + label.size());
  return parse_integer(text.substr(0, text.find_first_not_of("0123456789")));
}

}  // namespace

std::string assemble(const std::string& ptx, std::uint32_t architecture, std::uint32_t max_registers,
                     const std::stop_token& stop) {
  return cached(CacheEntry({fmt::format("cubin {} {}", architecture, max_registers), ptx}), [&] {
    const TemporaryFolder folder;
    std::vector<std::string> options;
    if (max_registers != 0) options.push_back(fmt::format("--maxrregcount={}", max_registers));
    run_ptxas(folder, ptx, architecture, options, stop);
    return read_file(folder.path() / cubin_name, ptx_limit_bytes);
  });
}

std::uint32_t AssembledKernel::registers(const std::stop_token& stop) const {
  const std::string log = cached(entry_for("registers", *this), [&] {
    return run_ptxas(TemporaryFolder(), ptx, architecture, {"--verbose", entry_option(symbol)}, stop);
  });
  const auto used = number_after(log, "Used ");
  if (!used) throw InputError("ptxas did not say how many registers {} uses", symbol);
  // Nsight Compute reports 16 for every launch of a kernel that uses fewer.
  return std::max(static_cast<std::uint32_t>(*used), 16U);
}

bool AssembledKernel::listing_is_cached() const { return entry_for("listing", *this).load().has_value(); }

std::vector<MachineInstruction> AssembledKernel::listing(const std::stop_token& stop) const {
  const std::string text = cached(entry_for("listing", *this), [&] {
    const TemporaryFolder folder;
    run_ptxas(folder, ptx, architecture, {"-lineinfo", entry_option(symbol)}, stop);
    ProcessResult result =
        run_tool({"nvdisasm", "--print-code", "--print-line-info-ptx", cubin_name}, folder.path(), stop);
    if (result.status != 0) throw InputError("nvdisasm failed: {:.400}", trim(result.errors));
    return std::move(result.output);
  });

  std::vector<MachineInstruction> listing;
  std::uint32_t ptx_line = 0;
  for (std::string_view line : split(text, '\n')) {
    line = trim(line);
    if (line.starts_with("//## File")) ptx_line = static_cast<std::uint32_t>(number_after(line, ", line ").value_or(0));
    if (line.starts_with(".L") && line.ends_with(':')) listing.push_back({std::string(line), 0});
    if (!line.starts_with("/*") || !line.ends_with(';')) continue;
    line.remove_suffix(1);
    const std::string_view instruction = trim(line.substr(line.find("*/") + 2));
    if (instruction != "NOP") listing.push_back({std::string(instruction), ptx_line});
  }
  return listing;
}

}  // namespace warpscope
