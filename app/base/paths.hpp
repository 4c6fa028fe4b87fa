#pragma once

#include <filesystem>

namespace warpscope {

/// The folder that holds bin/, lib/ and share/: the build tree or an installation.
const std::filesystem::path& install_prefix();

/// Shipped files, laid out as in the source tree: assets/, shaders/, kernels/lessons/.
std::filesystem::path data_dir();

/// Warpscope's folders under the XDG base directories. They may not exist yet.
std::filesystem::path cache_dir();
std::filesystem::path config_dir();
std::filesystem::path state_dir();

}  // namespace warpscope
