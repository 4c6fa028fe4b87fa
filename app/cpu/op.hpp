#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <vector>

#include "analysis/rules/lanes.hpp"
#include "analysis/rules/records.hpp"

namespace warpscope::cpu {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using s8 = std::int8_t;
using s16 = std::int16_t;
using s32 = std::int32_t;
using s64 = std::int64_t;

template <typename T>
using Lanes = std::array<T, 32>;

/// Every operand is 32 lanes in a row, 4 or 8 bytes each; a predicate is one bit a lane. Constants and thread indices
/// are spread over the lanes beforehand, so that no handler has a case for them.
enum class Bank : u8 { registers, constants, block_index, thread_index };

struct Ref {
  u32 offset = 0;
  Bank bank = Bank::registers;
};

struct Block;
struct Warp;
struct Worker;

/// The memory that the lanes of the current instruction reach.
struct Request {
  /// All can be read, and a faulted lane reads zeros. Only the valid ones may be written.
  alignas(64) Lanes<std::byte*> pointers;
  u32 valid = 0;
  /// The entry of the log that still lacks its values.
  rules::AccessEvent* logged = nullptr;
  u32 logged_bytes = 0;
};

struct Context {
  std::array<std::byte*, 4> banks{};
  u32 mask = 0;
  Worker* worker = nullptr;
  Block* block = nullptr;
  Warp* warp = nullptr;
  Request request;

  template <typename T>
  T* at(Ref ref) const {
    return reinterpret_cast<T*>(banks[static_cast<u8>(ref.bank)] + ref.offset);
  }
};

struct Op;
using Handler = void (*)(Context&, const Op&);

/// One step of a decoded kernel. An instruction may take several.
struct Op {
  Handler run = nullptr;
  /// On the first op of a guarded instruction: how many ops the guard covers. Its lanes are `guard` xor `flip`.
  u32 guarded_ops = 0;
  u32 flip = 0;
  Ref guard;
  /// The destination first.
  std::array<Ref, 6> refs{};
  /// An address's offset, or whatever else the handler needs.
  u64 value = 0;
  rules::Site site{};
  /// The base of a generic address.
  bool has_wide_base = false;
  /// For quick_ops.cpp: Pattern::kind, the LoadGroup or its number in the block, and the ops to fall back on.
  u32 pattern_kind = 0;
  u32 group = 0;
  std::vector<Op> careful;
  Handler inner = nullptr;
  /// Matrix fragments.
  std::vector<Ref> list;
};

extern const bool has_avx2;

template <auto Body, typename... Arguments>
[[gnu::target("avx2,fma,bmi,bmi2,f16c,lzcnt,popcnt"), gnu::flatten]] auto with_avx2(Arguments... arguments) {
  return Body(arguments...);
}

/// `Body`, compiled for the widest vectors that this processor has.
template <auto Body>
Handler fastest() {
  return has_avx2 ? with_avx2<Body, Context&, const Op&> : Body;
}

template <auto Body, typename... Arguments>
auto run_fastest(Arguments... arguments) {
  return has_avx2 ? with_avx2<Body>(arguments...) : Body(arguments...);
}

inline constexpr Lanes<u32> lane_bits = [] {
  Lanes<u32> bits;
  for (unsigned lane = 0; lane < 32; ++lane) bits[lane] = 1U << lane;
  return bits;
}();

/// How a register holds a T. Narrow integers are extended to 32 bits when written, and cut when read.
template <typename T>
using Stored = std::conditional_t<sizeof(T) == 8, u64, u32>;

template <typename T>
using Bits = std::conditional_t<sizeof(T) == 2, u16, Stored<T>>;

template <typename T>
T from_stored(Stored<T> bits) {
  if constexpr (std::is_integral_v<T>)
    return static_cast<T>(bits);
  else
    return std::bit_cast<T>(static_cast<Bits<T>>(bits));
}

/// Arithmetic on a GPU gives one NaN for each type narrower than double.
template <typename T>
Stored<T> to_stored(T value) {
  if constexpr (std::is_integral_v<T>)
    return static_cast<Stored<T>>(value);
  else if constexpr (sizeof(T) == 8)
    return std::bit_cast<u64>(value);
  else
    return __builtin_isnan(static_cast<float>(value)) ? static_cast<Bits<T>>(~0U) >> 1 : std::bit_cast<Bits<T>>(value);
}

template <typename T>
T read(const std::byte* pointer) {
  T value;
  std::memcpy(&value, pointer, sizeof value);
  return value;
}

/// Writes the lanes in `mask`.
template <typename T>
void commit(T* destination, const Lanes<T>& values, u32 mask) {
  if (mask == rules::all_lanes) {
    for (unsigned lane = 0; lane < 32; ++lane) destination[lane] = values[lane];
    return;
  }
  for (unsigned lane = 0; lane < 32; ++lane) {
    const T keep = (mask & lane_bits[lane]) != 0 ? 0 : ~T{0};
    destination[lane] = (destination[lane] & keep) | (values[lane] & ~keep);
  }
}

inline void commit(u32& predicate, u32 values, u32 mask) { predicate = (predicate & ~mask) | (values & mask); }

template <typename F>
void for_each_lane(u32 mask, F f) {
  for (; mask != 0; mask &= mask - 1) f(rules::first_lane(mask));
}

}  // namespace warpscope::cpu
