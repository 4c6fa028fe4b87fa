#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "compile/module.hpp"

namespace warpscope {

using Words = std::set<std::string, std::less<>>;

/// One declaration or definition at namespace level.
struct Item {
  /// Offsets into the code. `body` is a function's opening brace.
  std::size_t begin = 0;
  std::size_t end = 0;
  std::optional<std::size_t> body;
  std::uint32_t first_line = 0;
  std::uint32_t body_line = 0;
  std::uint32_t last_line = 0;

  /// For a function, with its namespaces.
  std::string name;
  /// Device code may depend on what it does.
  bool reaches_device = false;
  bool is_kernel = false;
  std::vector<KernelTemplate::Parameter> template_parameters;
};

/// Adds the names of the macros in `code` that expand to one of `words`.
void add_macros_for(Words& words, std::string_view code);

/// A best effort, made before preprocessing. `device_words` are those that mark device code.
std::vector<Item> outline(std::string_view code, const Words& device_words);

}  // namespace warpscope
