// The child process of gpu::time_in_child: warpscope-time-kernel FOLDER GPU.
#include <cstdio>
#include <exception>
#include <string>

#include "gpu/native_kernel.hpp"

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  warpscope::gpu::measure_times(argv[1], std::stoi(argv[2]));
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
