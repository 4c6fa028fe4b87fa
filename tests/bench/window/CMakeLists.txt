add_executable(window_bench window_bench.cpp)
target_link_libraries(window_bench PRIVATE warpscope_window_support)
target_compile_options(window_bench PRIVATE -O0)
install(TARGETS window_bench COMPONENT tests EXCLUDE_FROM_ALL)
