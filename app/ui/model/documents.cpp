#include "ui/model/documents.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"
#include "lessons/setup.hpp"

namespace warpscope::ui {
namespace {

constexpr std::uint64_t shown_limit_bytes = std::uint64_t{64} << 20;

}  // namespace

Documents::OnDisk& Documents::load(const std::filesystem::path& file) {
  const auto [entry, is_new] = files_.try_emplace(file);
  OnDisk& disk = entry->second;
  if (!is_new) return disk;
  disk.stamp = FileStamp::of(file);
  try {
    DecodedText decoded = decode_text(read_file(file, shown_limit_bytes));
    disk.text = std::move(decoded.text);
    disk.format = std::move(decoded.format);
  } catch (const InputError&) {
    std::error_code ignored;
    disk.unreadable = exists(file, ignored);  // Compiling it says what is wrong.
  }
  return disk;
}

const std::string& Documents::text(const std::filesystem::path& file, const Edits& edits) {
  const OnDisk& disk = load(file);
  const auto edited = edits.find(file);
  return edited != edits.end() ? edited->second : disk.text;
}

void Documents::edit(const std::filesystem::path& file, std::string text, Edits& edits) {
  OnDisk& disk = load(file);
  if (text == disk.text) {
    edits.erase(file);
    disk.contested = false;
  } else {
    edits[file] = std::move(text);
  }
}

bool Documents::refresh(const Edits& edits) {
  std::map<std::filesystem::path, OnDisk> stale;
  for (const auto& [file, disk] : files_) {
    if (!disk.stamp.is_current()) stale.emplace(file, disk);
  }
  for (const auto& [file, before] : stale) {
    files_.erase(file);
    OnDisk& now = load(file);
    now.contested = edits.contains(file) && now.text != edits.at(file) && (before.contested || now.text != before.text);
  }
  return !stale.empty();
}

bool Documents::save(const std::filesystem::path& file, Edits& edits) {
  if (is_shipped(file))
    throw InputError("{} comes with Warpscope; save your version as a copy", file.filename().string());
  refresh(edits);
  const OnDisk disk = load(file);
  if (disk.unreadable)
    throw InputError("{} could not be read, so it is not replaced; Save setup keeps your text",
                     file.filename().string());
  if (disk.contested)
    throw InputError("{} on disk is not what you edited; choose which version to keep", file.filename().string());
  const std::optional<std::string> as_before = encode_text(text(file, edits), disk.format);
  // The mark lets editors that assume a local encoding see the change.
  const TextFormat unicode{.has_byte_order_mark = true, .has_crlf = disk.format.has_crlf};
  write_file_atomically(file, as_before ? *as_before : encode_text(text(file, edits), unicode).value());
  edits.erase(file);
  files_.erase(file);
  load(file);
  return as_before.has_value();
}

bool Documents::is_shipped(const std::filesystem::path& file) {
  static const std::filesystem::path shipped = lessons::shipped_sources();
  return std::ranges::mismatch(shipped, file).in1 == shipped.end();
}

}  // namespace warpscope::ui
