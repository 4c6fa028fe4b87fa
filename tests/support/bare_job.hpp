#pragma once

#include "gpu/native_kernel.hpp"

namespace warpscope::testing {

/// An unprobed run on the first GPU, past none of native_job's checks. Its pointers are whole parameters.
gpu::NativeJob bare_job(const Program& program, const Launch& launch);

}  // namespace warpscope::testing
