#include "runtime/work.hpp"

#include <cstring>

#include "base/symbols.hpp"

namespace warpscope::runtime {
namespace {

using timeline::HostMemory;
using timeline::OperationKind;
using timeline::Step;

void for_each_row(cudaExtent extent, auto visit) {
  for (std::size_t z = 0; z < extent.depth; ++z)
    for (std::size_t y = 0; y < extent.height; ++y)
      visit([=](const Box& box) { return box.first + z * box.slice_pitch + y * box.pitch; });
}

std::uint64_t volume(cudaExtent extent) { return extent.width * extent.height * extent.depth; }

struct StepMaker {
  std::optional<Step> operator()(const auto&) const { return std::nullopt; }

  std::optional<Step> operator()(const KernelLaunch& kernel) const {
    const auto& [program, launch, function] = kernel;
    return Step{.work = {.grid = launch.grid,
                         .block = launch.block,
                         .registers = std::max(program->machine.registers, 16U),
                         .shared_bytes = program->kernel.static_shared_bytes + launch.dynamic_shared_bytes},
                .name = demangled(program->kernel.symbol)};
  }

  std::optional<Step> operator()(const Copy& copy) const {
    if (copy.to.is_on_host() && copy.from.is_on_host()) return std::nullopt;
    const OperationKind kind = copy.from.is_on_host() ? OperationKind::copy_in
                               : copy.to.is_on_host() ? OperationKind::copy_out
                                                      : OperationKind::copy_on_device;
    const HostMemory memory = kind == OperationKind::copy_on_device              ? HostMemory::unknown
                              : copy.to.is_pageable() || copy.from.is_pageable() ? HostMemory::pageable
                                                                                 : HostMemory::pinned;
    return Step{.work = {.kind = kind, .host_memory = memory, .bytes = volume(copy.extent)}};
  }

  std::optional<Step> operator()(const Fill& fill) const {
    return Step{.work = {.kind = OperationKind::memset, .bytes = volume(fill.extent)}};
  }

  std::optional<Step> operator()(const HostCall&) const {
    return Step{.work = {.kind = OperationKind::callback}, .name = "Host function"};
  }

  std::optional<Step> operator()(const Prefetch& prefetch) const {
    return Step{.work = {.kind = prefetch.to_device ? OperationKind::copy_in : OperationKind::copy_out,
                         .host_memory = HostMemory::managed,
                         .bytes = prefetch.bytes}};
  }
};

}  // namespace

std::vector<std::uint64_t> KernelLaunch::words() const {
  std::vector<std::uint64_t> all(launch.parameters.size() / sizeof(std::uint64_t));
  if (!all.empty()) std::memcpy(all.data(), launch.parameters.data(), std::span(all).size_bytes());
  return all;
}

void Copy::run() const {
  for_each_row(extent, [&](auto row) { std::memmove(row(to), row(from), extent.width); });
}

void Fill::run() const {
  for_each_row(extent, [&](auto row) {
    if (element_bytes == 1) return void(std::memset(row(to), static_cast<int>(value), extent.width));
    for (std::size_t x = 0; x < extent.width; x += element_bytes) std::memcpy(row(to) + x, &value, element_bytes);
  });
}

std::optional<Step> step_for(const Work& work) { return std::visit(StepMaker(), work); }

}  // namespace warpscope::runtime
