#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compile/module.hpp"

namespace warpscope {

/// The kernels that `name` could mean. Namespaces, template arguments and parameter types may be left out of it.
std::vector<const Signature*> kernels_named(const Module& module, std::string_view name);

/// The template that `name` or `name<arguments>` means, or null.
const KernelTemplate* template_named(const std::vector<KernelTemplate>& templates, std::string_view name);

}  // namespace warpscope
