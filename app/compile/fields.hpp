#pragma once

#include <vector>

#include "compile/dwarf.hpp"
#include "compile/module.hpp"

namespace warpscope {

enum class HandleKind : std::uint8_t { none, texture, surface };

/// Texture and surface objects are described as pointers, since a buffer stands behind each.
HandleKind handle_kind(const Field& field);

/// A parameter or variable, from its debug information. Members' offsets count from the start of what holds them.
Field describe_field(const dwarf::Entries& entries, const dwarf::Entry& variable);

/// A kernel's parameters as far as plain PTX shows them: named `param_0` and so on, and typed by its mangled name and
/// by how it uses them.
std::vector<Field> infer_parameters(const ptx::Function& kernel);

}  // namespace warpscope
