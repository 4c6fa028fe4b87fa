#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <vector>

#include "analysis/live_memory.hpp"
#include "ptx/file.hpp"

namespace warpscope::runtime {

enum class MemoryKind : std::uint8_t {
  device,
  managed,
  pinned,
  /// The program's own, which it has pinned.
  registered,
  /// What a texture or surface object reads.
  texels,
};

/// Unmaps on destruction.
using Mapping = std::shared_ptr<std::byte>;

/// Zeroed memory that the program cannot reach. Throws Failure.
Mapping map_storage(std::uint64_t bytes, bool is_shared = false);

struct Allocation {
  MemoryKind kind = MemoryKind::device;
  int device = 0;
  unsigned flags = 0;
  /// As the program and its kernels see it. Host code that uses a device address faults, as with a GPU.
  std::uint64_t address = 0;
  /// As the runtime reaches it. For managed and pinned memory this is a second mapping, so that the program's can be
  /// protected (early_reads.hpp).
  std::span<std::byte> bytes;
  Mapping storage;
  Mapping host_view;
  bool is_variable = false;
  /// Other devices reach it by the access that its pool gives them, and not as peers.
  bool is_pooled = false;

  bool is_on_host() const { return kind == MemoryKind::pinned || kind == MemoryKind::registered; }
};
using AllocationPtr = std::shared_ptr<Allocation>;

/// What one device's kernels can reach.
struct MemoryView {
  std::vector<LiveArray> arrays;
  /// They keep the arrays' bytes while a kernel runs.
  std::vector<AllocationPtr> owners;
};

/// Every allocation and variable of the program. Each gets a region of its own while they last.
class Memory {
 public:
  Memory(std::uint32_t devices, std::uint64_t bytes_of_a_device, std::vector<ptx::Variable> variables);

  /// These throw Failure.
  AllocationPtr allocate(MemoryKind kind, int device, std::uint64_t bytes, unsigned flags = 0);
  void register_host(void* first, std::uint64_t bytes, int device, unsigned flags);
  AllocationPtr add_texels(Mapping storage, std::uint64_t bytes, int device);
  /// Counts the bytes against a device until the result is dropped.
  std::shared_ptr<void> reserve(int device, std::uint64_t bytes);

  void release(const AllocationPtr& allocation);
  /// Frees what the device made, and gives its variables their first values.
  void reset(int device);

  /// The allocation that holds this address, as seen from a device, or null.
  AllocationPtr find(const void* pointer, int device) const;
  /// Whether no pageable memory can be there, as for a pointer that has been freed.
  static bool is_kept_for_devices(std::uint64_t address);
  /// Null for an unknown symbol.
  AllocationPtr variable(std::string_view symbol, int device) const;
  /// Makes a variable one that all devices and the host share.
  AllocationPtr make_managed(std::string_view symbol);
  std::vector<AllocationPtr> managed_variables() const;

  /// False where nothing changed.
  bool set_peer_access(int device, int peer, bool is_enabled);
  /// Whether kernels of `device` can reach memory from the pool of `owner`.
  bool has_pool_access(int device, int owner) const { return device == owner || pool_users_.contains({device, owner}); }
  void set_pool_access(int device, int owner, bool is_enabled);
  /// The same one until something is allocated or freed.
  std::shared_ptr<const MemoryView> view(int device);

  std::uint64_t total_bytes() const { return bytes_of_a_device_; }
  std::uint64_t free_bytes(int device) const { return bytes_of_a_device_ - *used_bytes_[device]; }

 private:
  AllocationPtr make(MemoryKind kind, int device, std::uint64_t bytes, std::uint64_t address);
  AllocationPtr add(const AllocationPtr& allocation);

  std::uint64_t bytes_of_a_device_;
  /// By device, and last the host's pinned memory. A mapping may be dropped on any thread.
  std::vector<std::shared_ptr<std::atomic<std::uint64_t>>> used_bytes_;
  std::vector<ptx::Variable> declared_;
  /// By device, in the order declared.
  std::vector<std::vector<AllocationPtr>> variables_;
  std::map<std::uint64_t, AllocationPtr> allocations_;
  /// The one unused for longest comes first, so that a stale pointer stays bad.
  std::deque<std::uint32_t> free_regions_;
  std::uint64_t next_spare_address_;
  /// A device, and one whose memory it may use.
  std::set<std::pair<int, int>> peers_, pool_users_;
  std::map<int, std::shared_ptr<const MemoryView>> views_;
};

inline std::uint64_t address_of(const void* pointer) { return reinterpret_cast<std::uint64_t>(pointer); }
inline void* pointer_to(std::uint64_t address) { return reinterpret_cast<void*>(address); }

}  // namespace warpscope::runtime
