warpscope_tests(gpu warpscope_test_support)
add_dependencies(gpu_tests warpscope-time-kernel)
