#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace warpscope::testing {

/// One of our parsers, with what the product does next with its result.
struct Parser {
  /// Sound inputs to start from.
  std::vector<std::string> samples;
  /// Gets the input both as bytes and as a file. It may throw InputError; anything else is a fault.
  std::function<void(const std::string& bytes, const std::filesystem::path& file)> read;
};

/// Captured launches, which are then relocated and run.
Parser captures();

/// Throws InputError for an unknown name.
Parser parser_named(std::string_view name);

}  // namespace warpscope::testing
