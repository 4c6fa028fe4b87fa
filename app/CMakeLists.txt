warpscope_subdirectories()

add_executable(warpscope main.cpp)
target_link_libraries(warpscope PRIVATE warpscope_cli)
install(TARGETS warpscope)

add_executable(warpscope-time-kernel time_kernel_main.cpp)
target_link_libraries(warpscope-time-kernel PRIVATE warpscope_gpu)
set_target_properties(warpscope-time-kernel PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
add_dependencies(warpscope warpscope-time-kernel)
install(TARGETS warpscope-time-kernel DESTINATION libexec)

add_executable(warpscope-nvrtc nvrtc_main.cpp)
target_include_directories(warpscope-nvrtc SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
# Not warpscope_options: a sanitizer cannot start under a compiler's memory limit.
target_include_directories(warpscope-nvrtc PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(warpscope-nvrtc PRIVATE fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(warpscope-nvrtc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
add_dependencies(warpscope_compile warpscope-nvrtc)
install(TARGETS warpscope-nvrtc DESTINATION libexec)
