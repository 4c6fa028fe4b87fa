#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"
#include "compile/compile.hpp"
#include "support/message.hpp"

namespace warpscope::testing {

/// A folder of a user's files.
class Project : public ::testing::Test {
 protected:
  static constexpr std::uint32_t architecture = 90;

  std::shared_ptr<const Module> open(std::string_view text, const std::filesystem::path& name = "a.cu") {
    request.file = folder.write(name, text);
    return compile(request, architecture);
  }

  static std::vector<std::string> names(const Module& module) {
    std::vector<std::string> found;
    found.reserve(module.kernels.size());
    for (const Signature& kernel : module.kernels) found.push_back(kernel.name);
    return found;
  }

  TemporaryFolder folder;
  SourceRequest request;
};

}  // namespace warpscope::testing
