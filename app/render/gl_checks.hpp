#pragma once

#include <GL/glew.h>

#include <string_view>

/// OpenGL fails in silence: a call does nothing, and a query leaves its answer as it was. Whatever reads a result from
/// the current context calls these, which throw InputError.
namespace warpscope::render {

/// For a context that the driver has given up.
[[noreturn]] void throw_lost_context();
void check_context();
/// Also throws for an error since the last check. `task` completes "OpenGL cannot ...".
void check_opengl(std::string_view task);

/// These wait for a fence, and for all of this context's work, but not for ever.
void wait_for(GLsync fence);
void finish_drawing();

}  // namespace warpscope::render
