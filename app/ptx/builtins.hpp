#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "ptx/builder.hpp"

namespace warpscope::ptx {

/// The functions of kernels/builtins, and one of them.
const File& builtin_library();
const Function& builtin(std::string_view name);

/// Inlines a builtin on operands as wide as its parameters, and returns the register with its result, if it has one.
using BuiltinCall = std::function<Operand(std::string_view name, const std::vector<Operand>& arguments)>;

/// Appends a texture, surface or `mbarrier` instruction as calls of builtins, and says whether it was one.
bool expand_with_builtins(Builder& out, const Instruction& instruction, const BuiltinCall& call);

}  // namespace warpscope::ptx
