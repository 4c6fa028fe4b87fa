#include "watch/capture_memory.hpp"

#include <algorithm>
#include <span>

#include "base/bytes.hpp"
#include "watch/capture_texture.hpp"

namespace warpscope::watch {
namespace {

struct Gatherer {
  Capture& capture;
  /// Textures and surfaces are struck off as they are reached.
  Belongings belongings;
  std::atomic<std::uint64_t>& spent_bytes;
  std::uint64_t limit_bytes;
  std::set<std::uint64_t> reached;

  std::shared_ptr<Bytes> reserve(std::uint64_t bytes) {
    if (spent_bytes + bytes > limit_bytes)
      throw InputError("it reaches more than {} MiB, which is the limit here", limit_bytes >> 20);
    spent_bytes += bytes;
    return std::make_shared<Bytes>(bytes);
  }

  void add_memory(const std::string& symbol, std::uint64_t address, std::uint64_t bytes) {
    if (bytes == 0 || !reached.insert(address).second) return;
    const std::shared_ptr<Bytes> contents = reserve(bytes);
    require(cudaMemcpy(contents->data(), reinterpret_cast<const void*>(address), bytes, cudaMemcpyDefault));
    capture.memory.push_back({symbol, address, contents});
  }

  void add_variable(const Variable& variable) {
    void* address = variable.is_managed ? *static_cast<void* const*>(variable.handle) : nullptr;
    // The toolkit registers variables of its own, which the CPU runtime lacks.
    if (!variable.is_managed && cudaGetSymbolAddress(&address, variable.handle) != cudaSuccess) return;
    if (address != nullptr) add_memory(variable.symbol, address_of(address), variable.bytes);
  }

  void add_texture(std::uint64_t handle, bool is_surface) {
    if (auto texture = capture_texture(handle, is_surface, [&](std::uint64_t bytes) { return reserve(bytes); })) {
      capture.textures.push_back(std::move(*texture));
    } else {
      capture.notes.emplace_back("A mipmapped or compressed texture could not be captured, so its handle is null.");
    }
  }

  void follow(std::span<const std::byte> bytes) {
    const auto& allocations = belongings.allocations;
    for (std::size_t at = 0; at < bytes.size(); at += sizeof(std::uint64_t)) {
      const std::uint64_t word = value_at(bytes, at);
      if (word == 0) continue;
      if (belongings.textures.erase(word) > 0) add_texture(word, false);
      if (belongings.surfaces.erase(word) > 0) add_texture(word, true);
      // One past an allocation's end is still its own, unless the next one starts there.
      const auto next = allocations.upper_bound(word);
      if (next == allocations.begin()) continue;
      const auto [address, size] = *std::prev(next);
      if (word - address <= size) add_memory("", address, size);
    }
  }
};

}  // namespace

Belongings::Belongings(const Program& program)
    : variables(program.variables), textures(program.textures), surfaces(program.surfaces) {
  for (const auto& [address, allocation] : program.allocations) allocations[address] = allocation.bytes;
}

void capture_memory(Capture& capture, Belongings belongings, std::atomic<std::uint64_t>& spent_bytes,
                    std::uint64_t limit_bytes) {
  Gatherer gatherer{capture, std::move(belongings), spent_bytes, limit_bytes};
  for (const Variable& variable : gatherer.belongings.variables) gatherer.add_variable(variable);
  for (const Bytes& parameter : capture.parameters) gatherer.follow(parameter);
  // The list grows as it is gone through.
  for (std::size_t i = 0; i < capture.memory.size(); ++i) {
    const Bytes& bytes = *capture.memory[i].contents;
    gatherer.follow(std::span(bytes).subspan(std::min(-capture.memory[i].address % sizeof(void*), bytes.size())));
  }
}

}  // namespace warpscope::watch
