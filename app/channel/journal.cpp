#include "channel/journal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "base/binary.hpp"
#include "channel/job.hpp"

namespace warpscope::channel {
namespace {

constexpr std::string_view prefix = "journal-";
constexpr std::uint64_t max_journal_bytes = std::uint64_t{4} << 30;

template <std::size_t index = 0>
Entry read_entry(BinaryReader& read, std::uint8_t kind) {
  if constexpr (index < std::variant_size_v<Entry>) {
    if (kind != index) return read_entry<index + 1>(read, kind);
    std::variant_alternative_t<index, Entry> body;
    read(body);
    return body;
  }
  throw InputError("it is damaged");
}

std::vector<Entry> read_entries(std::string_view bytes) {
  std::vector<Entry> entries;
  try {
    for (BinaryReader read{bytes}; !read.rest.empty();) {
      std::uint8_t kind = 0;
      read(kind);
      entries.push_back(read_entry(read, kind));
    }
    return entries;
  } catch (const InputError&) {
    return entries;  // The program was killed as it wrote, or the disk was full.
  }
}

}  // namespace

void append(const Entry& entry) {
  static const int file = [] {
    std::string path = job_folder() / (std::string(prefix) + "XXXXXX");
    return job_folder().empty() ? -1 : mkostemp(path.data(), O_APPEND | O_CLOEXEC);
  }();
  std::string bytes(1, static_cast<char>(entry.index()));
  const ByteSink sink = [&](std::string_view part) { bytes += part; };
  std::visit(BinaryWriter{sink}, entry);
  // On a full disk the program goes on unrecorded.
  std::ignore = write(file, bytes.data(), bytes.size());
}

std::vector<std::vector<Entry>> read_journals(const std::filesystem::path& folder) {
  std::vector<std::vector<Entry>> journals;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder))
    if (file.filename().string().starts_with(prefix))
      journals.push_back(read_entries(read_file(file, max_journal_bytes)));
  return journals;
}

}  // namespace warpscope::channel
