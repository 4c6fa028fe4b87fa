#include "timeline/trace_file.hpp"

#include <fstream>

#include "base/error.hpp"
#include "timeline/text.hpp"

namespace warpscope::timeline {
namespace {

Trace read_by_content(const std::filesystem::path& path, const std::stop_token& stop) {
  std::error_code error;
  if (std::filesystem::is_other(path, error)) throw InputError("it is a pipe or a device; save it as a file first");
  if (std::filesystem::file_size(path, error) == 0) throw InputError("it is empty");
  if (error) throw InputError("{}", error.message());
  std::string start(16, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  if (start.starts_with("SQLite format 3")) return read_nsight_sqlite(path, stop);
  if (path.extension() == ".nsys-rep" || path.extension() == ".qdrep")
    throw InputError("it is an Nsight Systems report; export it first with `nsys export --type sqlite`");
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF"))
    throw InputError("it is encoded as UTF-16; save it as UTF-8, which JSON requires");
  return read_chrome_json(path, stop);
}

}  // namespace

Trace read_trace(const std::filesystem::path& path, const std::stop_token& stop) {
  try {
    Trace trace = read_by_content(path, stop);
    if (trace.title.empty()) trace.title = valid_utf8(path.filename().string());
    return trace;
  } catch (const InputError& error) {
    throw InputError("cannot open {} as a trace: {}", path.string(), error.what());
  }
}

}  // namespace warpscope::timeline
