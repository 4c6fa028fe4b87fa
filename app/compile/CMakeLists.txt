find_package(simdjson REQUIRED)
find_library(WARPSCOPE_XXHASH xxhash REQUIRED)

warpscope_library(compile warpscope_analysis simdjson::simdjson ${WARPSCOPE_XXHASH} ${CMAKE_DL_LIBS})
target_include_directories(warpscope_compile SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
cmake_path(GET CMAKE_CUDA_COMPILER PARENT_PATH cuda_bin)
set_source_files_properties(toolkit.cpp PROPERTIES COMPILE_DEFINITIONS WARPSCOPE_BUILD_CUDA_BIN="${cuda_bin}")
