#pragma once

namespace warpscope {

/// The copies of Fontconfig and Xlib in an installation look for their data where they were built. This points them at
/// this machine's instead. Call it before any thread starts.
void use_system_data_if_bundled();

}  // namespace warpscope
