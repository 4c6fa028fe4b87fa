find_package(tomlplusplus REQUIRED)

warpscope_library(analysis warpscope_ptx tomlplusplus::tomlplusplus)
warpscope_embeddable(analysis)
# For cuda_occupancy.h, which needs no driver or library.
target_include_directories(warpscope_analysis SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
set_source_files_properties(device_profiles.cpp PROPERTIES COMPILE_OPTIONS -O0)
