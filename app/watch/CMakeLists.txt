# Linked into a user's program, in front of NVIDIA's runtime or ours.
warpscope_program_library(watch warpscope_channel warpscope_analysis)
