#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include "base/error.hpp"
#include "base/files.hpp"

/// Values as their bytes, and strings and vectors of them behind their length. A writer and a reader have the same
/// calls, so one function that names a format's fields serves for both, as does a struct's `static auto members(auto&
/// self)`.
namespace warpscope {

template <typename T>
concept PlainBytes = std::is_trivially_copyable_v<T>;

template <typename T>
concept ListsMembers = requires(T& value) { T::members(value); };

struct BinaryWriter {
  const ByteSink& sink;

  void operator()(const PlainBytes auto& value) { sink({reinterpret_cast<const char*>(&value), sizeof value}); }
  void operator()(const auto& items) {
    count(items);
    if constexpr (!PlainBytes<std::remove_reference_t<decltype(items[0])>>) {
      for (const auto& item : items) (*this)(item);
    } else if (!items.empty()) {
      sink({reinterpret_cast<const char*>(items.data()), std::span(items).size_bytes()});
    }
  }
  void operator()(const ListsMembers auto& value) {
    std::apply([&](const auto&... members) { ((*this)(members), ...); }, value.members(value));
  }
  void operator()(const std::shared_ptr<const std::vector<std::byte>>& contents) { (*this)(*contents); }
  /// The length alone, for items that the caller goes through.
  void count(const auto& items) { (*this)(items.size()); }
};

/// Throws InputError where the bytes end too soon.
struct BinaryReader {
  std::string_view rest;

  void operator()(PlainBytes auto& value) { take(&value, sizeof value); }
  void operator()(auto& items) {
    if constexpr (PlainBytes<std::remove_reference_t<decltype(items[0])>>) {
      items.resize(length(rest.size() / sizeof items[0]));
      take(items.data(), std::span(items).size_bytes());
    } else {
      count(items);
      for (auto& item : items) (*this)(item);
    }
  }
  void operator()(ListsMembers auto& value) {
    std::apply([&](auto&... members) { ((*this)(members), ...); }, value.members(value));
  }
  void operator()(std::shared_ptr<const std::vector<std::byte>>& contents) {
    std::vector<std::byte> bytes;
    (*this)(bytes);
    contents = std::make_shared<std::vector<std::byte>>(std::move(bytes));
  }
  /// Each item is taken to hold at least a length.
  void count(auto& items) { items.resize(length(rest.size() / sizeof(std::size_t))); }

 private:
  void take(void* to, std::size_t bytes) {
    if (bytes > rest.size()) throw InputError("it is cut short");
    if (bytes > 0) std::memcpy(to, rest.data(), bytes);
    rest.remove_prefix(bytes);
  }
  std::size_t length(std::size_t most) {
    std::size_t size = 0;
    (*this)(size);
    if (size > most) throw InputError("it is cut short");
    return size;
  }
};

}  // namespace warpscope
