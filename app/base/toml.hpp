#pragma once

// toml++ asserts on some malformed keys just before it would report them as errors. Its functions are inline, so
// every file must include it through this header.
#define TOML_ASSERT(condition) static_cast<void>(0)
#include <toml++/toml.h>
