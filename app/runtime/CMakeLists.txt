# Linked into a user's program in place of NVIDIA's runtime.
warpscope_program_library(runtime warpscope_channel warpscope_cpu warpscope_timeline)
target_compile_options(warpscope_runtime PRIVATE -O1 -Wno-deprecated-declarations)
target_link_options(warpscope_runtime PRIVATE LINKER:--no-undefined LINKER:-Bsymbolic-functions)
