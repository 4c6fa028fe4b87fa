#include "base/paths.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>

namespace warpscope {
namespace fs = std::filesystem;
namespace {

fs::path xdg_dir(const char* variable, const char* below_home) {
  // The specification says to ignore a relative path.
  if (const char* value = std::getenv(variable); value != nullptr && fs::path(value).is_absolute())
    return fs::path(value) / "warpscope";
  const char* home = std::getenv("HOME");
  return (home != nullptr ? fs::path(home) : fs::temp_directory_path()) / below_home / "warpscope";
}

/// The program or library that holds this code.
fs::path own_file() {
  Dl_info symbol{};
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&own_file), &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  return fs::canonical(*object->l_name != '\0' ? object->l_name : "/proc/self/exe");
}

}  // namespace

const fs::path& install_prefix() {
  static const fs::path prefix = own_file().parent_path().parent_path();
  return prefix;
}

fs::path data_dir() { return install_prefix() / "share" / "warpscope"; }
fs::path cache_dir() { return xdg_dir("XDG_CACHE_HOME", ".cache"); }
fs::path config_dir() { return xdg_dir("XDG_CONFIG_HOME", ".config"); }
fs::path state_dir() { return xdg_dir("XDG_STATE_HOME", ".local/state"); }

}  // namespace warpscope
