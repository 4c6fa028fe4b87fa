#include "channel/journal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "base/files.hpp"
#include "channel/encoding.hpp"
#include "channel/job.hpp"

namespace warpscope::channel {
namespace {

constexpr std::string_view prefix = "journal-";
constexpr std::uint64_t max_journal_bytes = std::uint64_t{4} << 30;

template <std::size_t index = 0>
bool decode_entry(std::string_view& in, std::uint8_t wanted, Entry& entry) {
  if constexpr (index < std::variant_size_v<Entry>)
    return index == wanted ? decode(in, entry.emplace<index>()) : decode_entry<index + 1>(in, wanted, entry);
  return false;
}

}  // namespace

void append(const Entry& entry) {
  static const int file = [] {
    std::string path = job_folder() / (std::string(prefix) + "XXXXXX");
    return job_folder().empty() ? -1 : mkostemp(path.data(), O_APPEND | O_CLOEXEC);
  }();
  std::string bytes(1, static_cast<char>(entry.index()));
  std::visit([&](const auto& body) { encode(bytes, body); }, entry);
  // On a full disk the program goes on unrecorded.
  std::ignore = write(file, bytes.data(), bytes.size());
}

std::vector<std::vector<Entry>> read_journals(const std::filesystem::path& folder) {
  std::vector<std::vector<Entry>> journals;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder)) {
    if (!file.filename().string().starts_with(prefix)) continue;
    const std::string bytes = read_file(file, max_journal_bytes);
    std::string_view rest = bytes;
    std::vector<Entry>& entries = journals.emplace_back();
    Entry entry;
    for (std::uint8_t index = 0; decode(rest, index) && decode_entry(rest, index, entry);) entries.push_back(entry);
  }
  return journals;
}

}  // namespace warpscope::channel
