#pragma once

#include "compile/module.hpp"
#include "compile/source_request.hpp"

namespace warpscope {

/// A `.ptx` file as a module. Its lines are those of the sources that it names where they are still there, and else
/// its own.
Module open_ptx(const SourceRequest& request);

}  // namespace warpscope
