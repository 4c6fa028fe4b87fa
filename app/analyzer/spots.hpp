#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "compile/module.hpp"

namespace warpscope {

/// A word of a value that, going by the value's type, may be a pointer or a handle.
struct Spot {
  std::uint64_t offset;
  const Field& field;
  /// The way to it from the value: ".rows[3]". An array has too many spots to spell them all.
  const std::function<std::string()>& path;
};

/// The field of a spot whose meaning no type gives: a `void*`.
const Field& untyped_pointer();

/// Whether numbers of this type are often pointers in disguise.
bool may_hide_pointers(ElementType type);

/// `offset` is where the value starts.
void for_each_spot(const Field& field, std::uint64_t offset, const std::function<void(const Spot&)>& visit);

}  // namespace warpscope
