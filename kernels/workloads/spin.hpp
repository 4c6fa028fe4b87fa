#pragma once

namespace warpscope::workloads {

/// For cudaLaunchKernel. Its one parameter is a `long long`: each block stays on its SM for that many nanoseconds.
const void* spin_kernel();

}  // namespace warpscope::workloads
