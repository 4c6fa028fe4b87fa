#include "ui/model/recovery.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <map>

#include "base/error.hpp"
#include "base/paths.hpp"
#include "lessons/setup_file.hpp"
#include "render/image.hpp"

namespace warpscope::ui {
namespace {

namespace fs = std::filesystem;

const fs::file_time_type before_any_file = std::chrono::file_clock::from_sys(std::chrono::sys_seconds());

/// Takes a number for as long as this process lives, unless another process has it.
bool claim(const fs::path& folder, std::size_t number) {
  // Closing the file would give up every lock in it.
  static std::map<fs::path, int> lock_files;
  if (!lock_files.contains(folder))
    lock_files[folder] = open((folder / "locks").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  const flock lock{
      .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = static_cast<off_t>(number << 2 >> 2), .l_len = 1};
  // Where there are no locks, as on some network disks, every instance gets the same keeper.
  return fcntl(lock_files[folder], F_SETLK, &lock) == 0 || (errno != EACCES && errno != EAGAIN);
}

/// Each running instance has its own. What an ended one left goes to the next that opens the file.
fs::path claim_keeper(const fs::path& folder, const fs::path& file) {
  constexpr std::size_t most_left_behind = 16;
  const auto keeper = [&](std::size_t number) { return folder / fmt::format("{:016x}.toml", number); };
  std::error_code ignored;
  create_directories(folder, ignored);
  const std::size_t first = hash_value(file);
  for (std::size_t number = first; number != first + most_left_behind; ++number)
    if (exists(keeper(number), ignored) && claim(folder, number)) return keeper(number);
  for (std::size_t number = first;; ++number)
    if (claim(folder, number)) return keeper(number);
}

fs::path keeper_of(const fs::path& file) {
  static std::map<std::pair<fs::path, fs::path>, fs::path> claimed;
  const fs::path folder = state_dir() / "unsaved";
  fs::path& keeper = claimed[{folder, file}];
  if (keeper.empty()) keeper = claim_keeper(folder, file);
  return keeper;
}

Documents::Edits edits_in(const fs::path& keeper) try {
  return lessons::load_setup(keeper).source.edits;
} catch (const InputError&) {
  return {};  // Usually there is no such file.
}

}  // namespace

std::optional<fs::path> set_aside_unsaved(const fs::path& file, const Documents::Edits& others) {
  const fs::path keeper = keeper_of(file);
  if (const Documents::Edits kept = edits_in(keeper); kept.empty() || kept == others) return std::nullopt;
  fs::path aside = render::unused_path(keeper.parent_path(), file.stem().string(), "toml");
  rename(keeper, aside);
  return aside;
}

void keep_unsaved(const std::filesystem::path& file, const Documents::Edits& edits, Documents& documents) {
  const std::filesystem::path keeper = keeper_of(file);
  std::error_code ignored;
  if (edits.empty()) {
    remove(keeper, ignored);
    return;
  }
  create_directories(keeper.parent_path(), ignored);
  lessons::save_setup({.source = {.file = file, .edits = edits}}, keeper);
  // A keeper's time says how recent a file its edits may replace. Contested ones may replace none.
  if (std::ranges::any_of(edits, [&](const auto& edit) { return documents.is_contested(edit.first); }))
    last_write_time(keeper, before_any_file);
}

Documents::Edits recover_unsaved(const std::filesystem::path& file, Documents& documents) {
  const std::filesystem::path keeper = keeper_of(file);
  Documents::Edits edits;
  for (auto& [edited, text] : edits_in(keeper)) documents.edit(edited, std::move(text), edits);
  for (const auto& [edited, text] : edits) {
    const auto kept = FileStamp::of(keeper).modified;
    documents.set_contested(edited, kept == before_any_file || FileStamp::of(edited).modified > kept);
  }
  return edits;
}

}  // namespace warpscope::ui
