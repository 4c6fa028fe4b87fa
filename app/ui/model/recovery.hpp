#pragma once

#include <filesystem>
#include <optional>

#include "ui/model/documents.hpp"

/// Unsaved edits are kept in the user's state folder, so that neither a crash nor opening something else loses them.
namespace warpscope::ui {

/// Keeps the edits made while `file` was open; with none, forgets any. Throws InputError.
void keep_unsaved(const std::filesystem::path& file, const Documents::Edits& edits, Documents& documents);

/// For a file that opens with other edits than those kept. Moves these to a setup file of their own, and returns it.
/// Throws std::filesystem::filesystem_error.
std::optional<std::filesystem::path> set_aside_unsaved(const std::filesystem::path& file,
                                                       const Documents::Edits& others);

/// Brings them back. Files that were saved since, or were contested then, are marked as contested.
Documents::Edits recover_unsaved(const std::filesystem::path& file, Documents& documents);

}  // namespace warpscope::ui
