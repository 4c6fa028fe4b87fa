add_library(warpscope_workloads STATIC spin.cu)
target_include_directories(warpscope_workloads PUBLIC ${PROJECT_SOURCE_DIR}/kernels)
target_link_libraries(warpscope_workloads PUBLIC CUDA::cudart_static)
