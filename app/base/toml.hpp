#pragma once

// toml++ asserts on some malformed keys just before it would report them as errors. Its functions are inline, so
// every file must include it through this header.
#define TOML_ASSERT(condition) static_cast<void>(0)
#include <toml++/toml.h>

#include <filesystem>
#include <string_view>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace warpscope {

/// Throws InputError, naming the file and line.
inline toml::table read_toml_file(const std::filesystem::path& file, std::uint64_t limit_bytes) {
  const std::string text = decode_text(read_file(file, limit_bytes));
  // toml++ limits the nesting of values but not of keys, and would run out of stack.
  constexpr int max_key_parts = 4096;
  int dots = 0;
  for (const char letter : text) {
    dots = letter == '\n' || letter == ',' || letter == '=' ? 0 : dots + (letter == '.');
    if (dots > max_key_parts) throw InputError("{}: a key passes the limit of {} parts", file.string(), max_key_parts);
  }
  try {
    return toml::parse(text, file.string());
  } catch (const toml::parse_error& error) {
    throw InputError("{}:{}: {}", file.string(), error.source().begin.line, error.description());
  }
}

}  // namespace warpscope
