#include "ui/model/recovery.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/paths.hpp"
#include "lessons/setup_file.hpp"

namespace warpscope::ui {
namespace {

std::filesystem::path keeper_of(const std::filesystem::path& file) {
  return state_dir() / "unsaved" / fmt::format("{:016x}.toml", hash_value(file));
}

}  // namespace

void keep_unsaved(const std::filesystem::path& file, const Documents::Edits& edits) {
  const std::filesystem::path keeper = keeper_of(file);
  std::error_code ignored;
  if (edits.empty()) {
    remove(keeper, ignored);
    return;
  }
  create_directories(keeper.parent_path(), ignored);
  lessons::save_setup({.source = {.file = file, .edits = edits}}, keeper);
}

Documents::Edits recover_unsaved(const std::filesystem::path& file, Documents& documents) {
  const std::filesystem::path keeper = keeper_of(file);
  Documents::Edits edits;
  try {
    for (auto& [edited, text] : lessons::load_setup(keeper).source.edits)
      documents.edit(edited, std::move(text), edits);
  } catch (const InputError&) {
    return {};  // Usually there is no such file.
  }
  for (const auto& [edited, text] : edits) {
    documents.set_contested(edited, FileStamp::of(edited).modified > FileStamp::of(keeper).modified);
  }
  return edits;
}

}  // namespace warpscope::ui
