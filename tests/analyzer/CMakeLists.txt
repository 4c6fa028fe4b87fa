find_package(simdjson REQUIRED)

warpscope_tests(analyzer warpscope_test_support simdjson::simdjson)
