// Instructions that neither engine has, written in ones that they do. ptx::lower inlines these by name.
#include "mbarrier.cuh"
#include "textures.cuh"
