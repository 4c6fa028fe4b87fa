find_package(simdjson REQUIRED)

add_library(warpscope_test_support STATIC analyze.cpp bare_job.cpp recorded_launches.cpp)
target_link_libraries(warpscope_test_support PUBLIC warpscope_analyzer GTest::gtest PRIVATE simdjson::simdjson)
target_include_directories(warpscope_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(warpscope_test_support PRIVATE -O0)
