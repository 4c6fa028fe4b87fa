find_package(SQLite3 REQUIRED)

add_executable(fuzz fuzz.cpp parsers.cpp captures.cpp)
target_include_directories(fuzz PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(fuzz PRIVATE -O0)
target_link_libraries(fuzz PRIVATE warpscope_compile warpscope_lessons warpscope_timeline ${SQLite3_LIBRARIES})

foreach(parser ptx debug-information values npy traces setups captures)
  add_test(NAME Fuzz.${parser} COMMAND fuzz ${parser} ${CMAKE_CURRENT_BINARY_DIR}/${parser} --inputs 1500)
  set_tests_properties(Fuzz.${parser} PROPERTIES TIMEOUT 600 ENVIRONMENT XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/test-cache)
endforeach()
