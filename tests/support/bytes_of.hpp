#pragma once

#include <memory>
#include <span>
#include <vector>

#include "analysis/launch.hpp"

namespace warpscope::testing {

template <typename T>
std::shared_ptr<const Bytes> bytes_of(const std::vector<T>& values) {
  const std::span bytes = std::as_bytes(std::span(values));
  return std::make_shared<Bytes>(bytes.begin(), bytes.end());
}

}  // namespace warpscope::testing
