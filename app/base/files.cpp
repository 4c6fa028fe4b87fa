#include "base/files.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <random>
#include <system_error>

#include "base/error.hpp"

namespace warpscope {
namespace fs = std::filesystem;
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

std::string last_error() { return std::generic_category().message(errno); }

void write_all(const File& file, const fs::path& path, const std::function<void(const ByteSink&)>& produce) {
  const auto require = [&](bool succeeded) {
    if (!succeeded) throw InputError("cannot write {}: {}", path.string(), last_error());
  };
  require(file != nullptr);
  produce(
      [&](std::string_view bytes) { require(std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size()); });
  require(std::fflush(file.get()) == 0);
}

}  // namespace

std::string read_file(const fs::path& path, std::uint64_t limit_bytes) {
  std::error_code error;
  const std::uint64_t size = fs::file_size(path, error);
  if (error == std::errc::not_supported)
    throw InputError("cannot read {}: it is a pipe or device, not a file", path.string());
  if (error) throw InputError("cannot read {}: {}", path.string(), error.message());
  if (size > limit_bytes)
    throw InputError("{} has {} bytes; the limit for such a file is {}", path.string(), size, limit_bytes);
  const File file(std::fopen(path.c_str(), "rbe"));
  if (!file) throw InputError("cannot read {}: {}", path.string(), last_error());
  std::string bytes(size, '\0');
  bytes.resize(std::fread(bytes.data(), 1, size, file.get()));
  if (std::ferror(file.get()) != 0) throw InputError("cannot read {}: {}", path.string(), last_error());
  return bytes;
}

void write_file_atomically(const fs::path& path, std::string_view bytes, bool wait_for_disk) {
  write_file_atomically(path, [&](const ByteSink& sink) { sink(bytes); }, wait_for_disk);
}

void write_file_atomically(const fs::path& path, const std::function<void(const ByteSink&)>& produce,
                           bool wait_for_disk) {
  std::error_code ignored;
  const fs::file_status old = fs::status(path, ignored);
  // A pipe or device cannot be replaced, and a file behind /dev/stdout must not be.
  if (fs::is_other(old) || (fs::exists(old) && (path.parent_path() == "/dev" || path.parent_path() == "/dev/fd")))
    return write_all(File(std::fopen(path.c_str(), "abe")), path, produce);

  // Renaming would get past the file's own permissions.
  if (fs::exists(old) && access(path.c_str(), W_OK) != 0)
    throw InputError("cannot write {}: {}", path.string(), last_error());

  const fs::path target = fs::exists(old) ? fs::canonical(path) : path;
  // In containers, a process number is neither unique nor new.
  const fs::path draft = target.parent_path() / fmt::format(".warpscope-{}.tmp", std::random_device()());
  const File file(std::fopen(draft.c_str(), "wbxe"));
  if (file && fs::exists(old)) fs::permissions(draft, old.permissions(), ignored);
  try {
    write_all(file, path, produce);
    if ((wait_for_disk && fsync(fileno(file.get())) != 0) || std::rename(draft.c_str(), target.c_str()) != 0)
      throw InputError("cannot write {}: {}", path.string(), last_error());
  } catch (...) {
    fs::remove(draft, ignored);
    throw;
  }
}

TemporaryFolder::TemporaryFolder() {
  std::error_code error;
  std::string name = fs::absolute(fs::temp_directory_path(error) / "warpscope-XXXXXX");
  if (error) throw InputError("the folder for temporary files cannot be used ({}); check TMPDIR", error.message());
  if (mkdtemp(name.data()) == nullptr) throw InputError("cannot create the folder {}: {}", name, last_error());
  path_ = name;
}

fs::path TemporaryFolder::write(const fs::path& name, std::string_view bytes) const {
  fs::path file = path_ / name;
  fs::create_directories(file.parent_path());
  write_all(File(std::fopen(file.c_str(), "wbe")), file, [&](const ByteSink& sink) { sink(bytes); });
  return file;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace warpscope
