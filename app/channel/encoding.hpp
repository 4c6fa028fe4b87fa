#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

/// Structs as bytes, between processes of one build. A struct that is not plain data lists its members in
/// `static auto members(auto& self)`.
namespace warpscope::channel {

template <typename T>
void encode(std::string& out, const T& value) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (requires { T::members(value); }) {
    std::apply([&](const auto&... members) { (encode(out, members), ...); }, T::members(value));
  } else {
    encode(out, static_cast<std::uint32_t>(value.size()));
    for (const auto& item : value) encode(out, item);
  }
}

/// False where the bytes end too soon.
template <typename T>
bool decode(std::string_view& in, T& value) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    if (in.size() < sizeof value) return false;
    std::memcpy(&value, in.data(), sizeof value);
    in.remove_prefix(sizeof value);
    return true;
  } else if constexpr (requires { T::members(value); }) {
    return std::apply([&](auto&... members) { return (decode(in, members) && ...); }, T::members(value));
  } else {
    std::uint32_t count = 0;
    if (!decode(in, count) || count > in.size()) return false;
    value.resize(count);
    return std::ranges::all_of(value, [&](auto& item) { return decode(in, item); });
  }
}

}  // namespace warpscope::channel
