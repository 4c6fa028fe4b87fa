#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "analysis/launch.hpp"
#include "compile/module.hpp"

/// Texture and surface objects. Host code would create them, so here each is a buffer plus the settings
/// `NAME.filter`, `NAME.address`, `NAME.address_y`, `NAME.normalized` and `NAME.channels`.
namespace warpscope {

using ArgumentValues = std::map<std::string, std::string>;

/// Whether `argument` is one of the settings of the texture `name`.
bool is_texture_setting(std::string_view argument, std::string_view name);

/// The texture and its settings as `kernel` seems to need them, by argument name, given what `stated` has of them.
ArgumentValues texture_defaults(const std::string& name, const Field& field, const ptx::Function& kernel,
                                const ArgumentValues& stated);

/// What the kernel is passed for `buffer`, which has this number in the launch. Throws InputError.
std::uint64_t texture_handle(const Buffer& buffer, std::uint32_t number, const ArgumentValues& arguments);

}  // namespace warpscope
