// Compiled to PTX, which the GPU engine pastes into users' kernels. See app/gpu/instrument.hpp.
#include "accesses.cuh"
#include "control.cuh"
