find_package(ZLIB REQUIRED)

warpscope_tests(engines warpscope_test_support ZLIB::ZLIB)
