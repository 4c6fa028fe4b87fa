add_test(NAME Install.FromGitAndFromThePackage COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run)
set_tests_properties(Install.FromGitAndFromThePackage PROPERTIES TIMEOUT 3600 SKIP_RETURN_CODE 77 COST 1000)
