find_package(ZLIB REQUIRED)

warpscope_tests(engines warpscope_test_support ZLIB::ZLIB)

add_test(NAME Instructions.WithoutAvx2 COMMAND engines_tests --gtest_filter=On/Instructions.*/Cpu)
set_tests_properties(Instructions.WithoutAvx2 PROPERTIES ENVIRONMENT WARPSCOPE_NO_AVX2=1)
