#include "runtime/memory.hpp"

#include <sys/mman.h>

#include "base/machine.hpp"
#include "ptx/symbols.hpp"
#include "runtime/failure.hpp"

namespace warpscope::runtime {
namespace {

constexpr std::size_t regions_kept_for_textures = 128;
constexpr std::uint64_t max_region_bytes = std::uint64_t{1} << (ptx::region_bits - 1);
/// No process has addresses this high.
constexpr std::uint64_t first_spare_address = std::uint64_t{1} << 56;

Mapping own(void* start, std::uint64_t bytes) {
  require(start != MAP_FAILED, cudaErrorMemoryAllocation);
  return {static_cast<std::byte*>(start), [bytes](std::byte* first) { munmap(first, bytes); }};
}

/// Shared storage once more: at `address`, or anywhere for 0.
Mapping map_again(const Mapping& storage, std::uint64_t bytes, std::uint64_t address) {
  const int fixed = address != 0 ? MAP_FIXED_NOREPLACE : 0;
  const Mapping place =
      own(mmap(pointer_to(address), bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | fixed, -1, 0), bytes);
  require(mremap(storage.get(), 0, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, place.get()) != MAP_FAILED,
          cudaErrorMemoryAllocation);
  return place;
}

void initialise(Allocation& variable, const ptx::Variable& declared) {
  std::ranges::fill(std::ranges::copy(declared.initial, variable.bytes.begin()).out, variable.bytes.end(), std::byte{});
}

}  // namespace

Mapping map_storage(std::uint64_t bytes, bool is_shared) {
  bytes = std::max<std::uint64_t>(bytes, 1);
  return own(mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                  (is_shared ? MAP_SHARED : MAP_PRIVATE) | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
             bytes);
}

Memory::Memory(std::uint32_t devices, std::uint64_t bytes_of_a_device, std::vector<ptx::Variable> variables)
    : declared_(std::move(variables)), variables_(devices), next_spare_address_(first_spare_address) {
  // All devices together may take half of this machine's memory.
  const std::uint64_t share = machine_memory_bytes() / 2 / devices;
  bytes_of_a_device_ = std::min(bytes_of_a_device, share >> 20 << 20);
  for (std::uint32_t i = 0; i <= devices; ++i) used_bytes_.push_back(std::make_shared<std::atomic<std::uint64_t>>());
  for (std::uint32_t region = ptx::first_buffer_region; region < ptx::region_count; ++region)
    free_regions_.push_back(region);
  for (std::uint32_t device = 0; device < devices; ++device) {
    for (std::uint32_t i = 0; i < declared_.size(); ++i) {
      Allocation& variable =
          *variables_[device].emplace_back(make(MemoryKind::device, static_cast<int>(device), declared_[i].bytes,
                                                ptx::region_base(ptx::first_variable_region + i)));
      variable.is_variable = true;
      std::ranges::copy(declared_[i].initial, variable.bytes.begin());
    }
  }
}

std::shared_ptr<void> Memory::reserve(int device, std::uint64_t bytes) {
  require(bytes <= std::min(free_bytes(device), max_region_bytes), cudaErrorMemoryAllocation);
  *used_bytes_[device] += bytes;
  return {nullptr, [used = used_bytes_[device], bytes](void*) { *used -= bytes; }};
}

AllocationPtr Memory::make(MemoryKind kind, int device, std::uint64_t bytes, std::uint64_t address) {
  const bool is_shared = kind != MemoryKind::device;
  const auto held = std::make_shared<std::pair<std::shared_ptr<void>, Mapping>>(
      reserve(kind == MemoryKind::pinned ? static_cast<int>(variables_.size()) : device, bytes),
      map_storage(bytes, is_shared));
  const auto made = std::make_shared<Allocation>(Allocation{.kind = kind,
                                                            .device = device,
                                                            .address = address,
                                                            .bytes = {held->second.get(), bytes},
                                                            .storage = {held, held->second.get()}});
  if (is_shared) {
    made->host_view = map_again(made->storage, bytes, address);
    made->address = address_of(made->host_view.get());
  } else if (address == 0) {
    made->address = next_spare_address_;
    next_spare_address_ += ptx::align_up(bytes, 512) + 4 * live_array_margin;
  }
  return made;
}

AllocationPtr Memory::add(const AllocationPtr& allocation) {
  views_.clear();
  return allocations_[allocation->address] = allocation;
}

AllocationPtr Memory::allocate(MemoryKind kind, int device, std::uint64_t bytes, unsigned flags) {
  const bool has_region = free_regions_.size() > regions_kept_for_textures;
  const AllocationPtr made = make(kind, device, bytes, has_region ? ptx::region_base(free_regions_.front()) : 0);
  if (has_region) free_regions_.pop_front();
  made->flags = flags;
  return add(made);
}

void Memory::register_host(void* first, std::uint64_t bytes, int device, unsigned flags) {
  const auto next = allocations_.lower_bound(address_of(first));
  require(find(first, device) == nullptr && (next == allocations_.end() || next->first - address_of(first) >= bytes),
          cudaErrorHostMemoryAlreadyRegistered);
  add(std::make_shared<Allocation>(
      Allocation{MemoryKind::registered, device, flags, address_of(first), {static_cast<std::byte*>(first), bytes}}));
}

AllocationPtr Memory::add_texels(Mapping storage, std::uint64_t bytes, int device) {
  require(!free_regions_.empty(), cudaErrorMemoryAllocation);
  const std::uint64_t address = ptx::region_base(free_regions_.front());
  free_regions_.pop_front();
  const std::span texels(storage.get(), bytes);
  return add(
      std::make_shared<Allocation>(Allocation{MemoryKind::texels, device, 0, address, texels, std::move(storage)}));
}

void Memory::release(const AllocationPtr& allocation) {
  const auto found = allocations_.find(allocation->address);
  if (found == allocations_.end() || found->second != allocation) return;
  allocation->host_view.reset();
  if (LiveArray{allocation->address}.has_region()) free_regions_.push_back(ptx::region_of(allocation->address));
  allocations_.erase(found);
  views_.clear();
}

void Memory::reset(int device) {
  for (const auto& [address, allocation] : std::map(allocations_))
    if (allocation->device == device) release(allocation);
  for (std::size_t i = 0; i < declared_.size(); ++i) initialise(*variables_[device][i], declared_[i]);
  for (auto* pairs : {&peers_, &pool_users_})
    std::erase_if(*pairs, [&](const auto& pair) { return pair.first == device || pair.second == device; });
  views_.clear();
}

AllocationPtr Memory::find(const void* pointer, int device) const {
  const std::uint64_t address = address_of(pointer);
  AllocationPtr nearest;
  if (const std::uint64_t i = ptx::region_of(address) - ptx::first_variable_region; i < declared_.size())
    nearest = variables_[device][i];
  else if (auto next = allocations_.upper_bound(address); next != allocations_.begin())
    nearest = (--next)->second;
  return nearest && address - nearest->address < nearest->bytes.size() ? nearest : nullptr;
}

bool Memory::is_kept_for_devices(std::uint64_t address) {
  const std::uint64_t region = ptx::region_of(address);
  return (region >= ptx::first_variable_region && region < ptx::region_count) || address >= first_spare_address;
}

AllocationPtr Memory::variable(std::string_view symbol, int device) const {
  const auto found = std::ranges::find(declared_, symbol, &ptx::Variable::name);
  return found != declared_.end() ? variables_[device][found - declared_.begin()] : nullptr;
}

AllocationPtr Memory::make_managed(std::string_view symbol) {
  const std::size_t i = std::ranges::find(declared_, symbol, &ptx::Variable::name) - declared_.begin();
  const AllocationPtr shared = make(MemoryKind::managed, 0, declared_.at(i).bytes, variables_[0][i]->address);
  shared->is_variable = true;
  initialise(*shared, declared_[i]);
  for (std::vector<AllocationPtr>& variables : variables_) variables[i] = shared;
  return shared;
}

std::vector<AllocationPtr> Memory::managed_variables() const {
  std::vector<AllocationPtr> managed;
  std::ranges::copy_if(variables_[0], std::back_inserter(managed),
                       [](const AllocationPtr& variable) { return variable->kind == MemoryKind::managed; });
  return managed;
}

bool Memory::set_peer_access(int device, int peer, bool is_enabled) {
  views_.clear();
  return is_enabled ? peers_.emplace(device, peer).second : peers_.erase({device, peer}) == 1;
}

void Memory::set_pool_access(int device, int owner, bool is_enabled) {
  views_.clear();
  if (is_enabled)
    pool_users_.emplace(device, owner);
  else
    pool_users_.erase({device, owner});
}

std::shared_ptr<const MemoryView> Memory::view(int device) {
  if (views_.contains(device)) return views_[device];
  MemoryView view{.owners = variables_[device]};
  for (const auto& [address, allocation] : allocations_)
    if (allocation->kind != MemoryKind::device || allocation->device == device ||
        (allocation->is_pooled ? pool_users_ : peers_).contains({device, allocation->device}))
      view.owners.push_back(allocation);

  for (const AllocationPtr& owner : view.owners) view.arrays.push_back({owner->address, owner->bytes});
  std::ranges::sort(view.arrays, {}, &LiveArray::address);
  return views_[device] = std::make_shared<MemoryView>(std::move(view));
}

}  // namespace warpscope::runtime
