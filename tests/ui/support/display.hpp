#pragma once

namespace warpscope::testing {

/// Points DISPLAY at an Xvfb of this process's own, which ends with it, or at WARPSCOPE_TEST_DISPLAY where that is
/// set. The user's screen is never used. Returns false where Xvfb or xdotool is missing.
bool use_test_display();

}  // namespace warpscope::testing
