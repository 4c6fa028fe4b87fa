#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpscope::ui {

/// The line at which source text has a function called `main`.
std::optional<std::uint32_t> line_of_main(std::string_view text);

/// Words as a shell would part them, with quotes and backslashes. Nothing is expanded. Throws InputError.
std::vector<std::string> split_arguments(std::string_view text);

}  // namespace warpscope::ui
