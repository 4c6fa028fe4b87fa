warpscope_library(base)
