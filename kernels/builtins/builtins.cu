// Instructions and functions that neither engine has, written in instructions that they do. ptx::lower inlines these by
// name.
#include "heap.cuh"
#include "launches.cuh"
#include "mbarrier.cuh"
#include "printing.cuh"
#include "textures.cuh"
