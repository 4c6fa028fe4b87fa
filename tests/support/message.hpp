#pragma once

#include <gmock/gmock.h>

#include <string>

#include "base/error.hpp"

namespace warpscope::testing {

/// Matches a function that throws an InputError whose message holds `part`.
inline auto refuses_with(const std::string& part) {
  return ::testing::ThrowsMessage<InputError>(::testing::HasSubstr(part));
}

}  // namespace warpscope::testing
