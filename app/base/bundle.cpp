#include "base/bundle.hpp"

#include <cstdlib>
#include <utility>

#include "base/paths.hpp"

namespace warpscope {

void use_system_data_if_bundled() {
  std::error_code ignored;
  if (!exists(install_prefix() / "lib/warpscope", ignored)) return;
  for (const auto& [variable, folder] :
       {std::pair{"FONTCONFIG_PATH", "/etc/fonts"}, {"XLOCALEDIR", "/usr/share/X11/locale"}})
    if (std::filesystem::exists(folder, ignored)) setenv(variable, folder, /*replace=*/0);
}

}  // namespace warpscope
