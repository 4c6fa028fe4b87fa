warpscope_library(ptx warpscope_base)
