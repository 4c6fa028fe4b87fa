add_test(NAME Manual.ItsCommandsRun COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run $<TARGET_FILE:warpscope>)
set_tests_properties(Manual.ItsCommandsRun PROPERTIES TIMEOUT 900 ENVIRONMENT XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/test-cache)
