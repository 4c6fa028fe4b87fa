#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <vector>

#include "compile/module.hpp"

namespace warpscope {

/// Fills in the module's kernels and declarations from its PTX and sources, and from the debug information in `debug`,
/// if that has any. `debug_paths` says what that file's `.file` numbers stand for.
void describe_module(Module& module, const std::filesystem::path& opened, const ptx::File& debug,
                     const std::map<std::uint32_t, std::filesystem::path>& debug_paths);

/// The opened file's first, in the order of their lines.
void sort_kernels(std::vector<Signature>& kernels, const std::filesystem::path& opened);

}  // namespace warpscope
