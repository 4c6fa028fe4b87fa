#pragma once

#include <filesystem>

#include "lessons/setup.hpp"

namespace warpscope::lessons {

/// Writes a setup as TOML, atomically. It holds unsaved edits, and a copy of the source for machines that lack it.
/// A captured launch goes into a file beside it, of the same name but for the extension. Throws InputError.
void save_setup(const Setup& setup, const std::filesystem::path& file);

/// Throws InputError, naming the file and line.
Setup load_setup(const std::filesystem::path& file);

}  // namespace warpscope::lessons
