#pragma once

#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>
#include "base/toml.hpp"

#include "lessons/setup.hpp"

/// What the readers of lessons and setups share. For this folder only: toml++ is slow to compile.
namespace warpscope::lessons {

inline constexpr int format_version = 1;

/// Checks the file's version too. All of these throw InputError, naming the file and line.
toml::table read_toml(const std::filesystem::path& file);
[[noreturn]] void refuse(const toml::node& node, std::string_view cause);
/// Refuses any other key, which is most likely a slip.
void allow_only(const toml::table& table, const std::vector<std::string_view>& keys);

/// A string, number or boolean as text. A missing key gives an empty result.
std::string text_of(const toml::node* node);
std::vector<std::string> texts_of(const toml::node* node);
Values values_of(const toml::node* node);
const toml::table& table_of(const toml::node* node);
const toml::array& array_of(const toml::node* node);
double number_of(const toml::node* node, double otherwise);

/// Reads the keys that lessons and setups have in common, and refuses any that are not those or `other_keys`.
Setup read_setup(const toml::table& root, const std::filesystem::path& folder,
                 std::vector<std::string_view> other_keys);

}  // namespace warpscope::lessons
