install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/warpscope)
install(DIRECTORY docs DESTINATION share/doc/warpscope PATTERN regenerate EXCLUDE)

# Last, since it looks at what has been installed. `--component Unspecified` installs all but this.
cmake_path(GET CMAKE_CXX_COMPILER PARENT_PATH compiler_folder)
cmake_path(GET compiler_folder PARENT_PATH WARPSCOPE_PACKAGES)
configure_file(cmake/bundle.cmake.in bundle.cmake @ONLY)
install(SCRIPT ${PROJECT_BINARY_DIR}/bundle.cmake COMPONENT libraries)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME warpscope-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
include(CPack)
