warpscope_library(gpu warpscope_analysis CUDA::cudart_static)
