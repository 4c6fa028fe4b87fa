#pragma once

#include <filesystem>

#include "ui/model/documents.hpp"

/// Unsaved edits are kept in the user's state folder, so that neither a crash nor opening something else loses them.
namespace warpscope::ui {

/// Keeps the edits made while `file` was open; with none, forgets any. Throws InputError.
void keep_unsaved(const std::filesystem::path& file, const Documents::Edits& edits, Documents& documents);

/// Brings them back. Files that were saved since, or were contested then, are marked as contested.
Documents::Edits recover_unsaved(const std::filesystem::path& file, Documents& documents);

}  // namespace warpscope::ui
