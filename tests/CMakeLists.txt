find_package(GTest REQUIRED)
include(GoogleTest)

warpscope_data(tests/data COMPONENT tests)
warpscope_subdirectories()
