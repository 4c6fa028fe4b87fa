#pragma once

#include <cstdint>

#include "ptx/types.hpp"

/// The memory through which the device runtime's builtins (kernels/builtins) and the host talk.
namespace warpscope::ptx {

/// The values of cudaError_t that the device runtime gives.
enum class DeviceError : std::uint32_t {
  none = 0,
  invalid_value = 1,
  out_of_memory = 2,
  invalid_configuration = 9,
  too_many_launches = 69,
};

/// As cudaStreamTailLaunch and cudaStreamFireAndForget. Lower handles name a block's default stream.
inline constexpr std::uint64_t tail_stream = 3;
inline constexpr std::uint64_t fire_and_forget_stream = 4;
inline constexpr std::uint64_t first_created_stream = 16;

/// A copy or memset on the device is a launch of the builtin kernel `copy_rows`. These stand for its address.
inline constexpr std::uint64_t copy_kernel = 1;
inline constexpr std::uint64_t memset_kernel = 2;

struct RowCopy {
  std::uint64_t to;
  std::uint64_t to_pitch;
  /// For a memset, the value.
  std::uint64_t from;
  std::uint64_t from_pitch;
  std::uint64_t width;
  std::uint64_t height;
  std::uint64_t is_memset;
};

/// One launch from the device. The kernel's parameters follow.
struct alignas(16) QueuedLaunch {
  std::uint64_t kernel;
  std::uint64_t stream;
  /// Who asked for it, and where.
  std::uint64_t by_block;
  std::uint32_t by_thread;
  Location source;
  std::uint32_t grid[3];
  std::uint32_t block[3];
  std::uint32_t shared_bytes;
  /// Zero until its parameters are written.
  std::uint32_t is_launched;
};

/// The start of launch_queue_region. Records of `record_bytes` each follow, as many of `count` as there is room for.
struct alignas(16) LaunchQueue {
  static constexpr std::uint64_t region_bytes = 16 << 20;

  /// What cudaGetErrorName and cudaGetErrorString point to. The last is for any other code.
  struct Words {
    DeviceError error;
    char name[40];
    char description[84];
  };

  unsigned long long count;
  std::uint32_t record_bytes;
  std::uint32_t handles;
  /// A stream has waited for an event, so the order of launches matters between blocks too.
  std::uint32_t has_waits;
  Words words[6];

  static constexpr std::uint64_t capacity(std::uint32_t record_bytes) {
    return (region_bytes - sizeof(LaunchQueue)) / record_bytes;
  }
};

/// The start of heap_region. Blocks hold 16 << n bytes. They are cut from the front of an arena, and a freed one waits
/// in its size's ring. No thread ever retries because another got in first, which a whole grid could not afford.
struct alignas(16) Heap {
  static constexpr unsigned sizes = 31;

  struct Ring {
    int available;
    std::uint32_t head;
    std::uint32_t tail;
    std::uint32_t slot_mask;
    /// Where its slots are. Each holds zero, or a block's offset in sixteens.
    std::uint64_t offset;
  };

  /// Before each block.
  struct Header {
    static constexpr std::uint32_t in_use = 0x70616568;

    std::uint32_t state;
    std::uint32_t size;
    std::uint64_t bytes;
  };

  std::uint64_t limit;
  unsigned long long used;
  /// Offsets in the region.
  std::uint64_t arena;
  unsigned long long top;
  std::uint64_t end;
  Ring rings[sizes];
};

}  // namespace warpscope::ptx
