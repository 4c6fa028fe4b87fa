#pragma once

#include <string>
#include <tuple>
#include <vector>

namespace warpscope {

/// A request to libexec/warpscope-nvrtc. The answer is the PTX, or empty where the code does not compile.
struct NvrtcJob {
  std::string source;
  std::vector<std::string> options;
  std::vector<std::string> header_names;
  std::vector<std::string> header_texts;

  static auto members(auto& self) { return std::tie(self.source, self.options, self.header_names, self.header_texts); }
};

}  // namespace warpscope
