#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpscope {

std::string_view trim(std::string_view text);
/// Empty parts are kept.
std::vector<std::string_view> split(std::string_view text, char separator);
/// ASCII letters only.
std::string lower_case(std::string_view text);

/// A CSV cell: quoted, and kept from being taken as a formula by a spreadsheet.
std::string csv_text(std::string_view text);

}  // namespace warpscope
