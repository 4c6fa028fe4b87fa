cmake_minimum_required(VERSION 3.25)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# Assertions stay on in every build: a broken invariant must not become a wrong count.
set(CMAKE_CXX_FLAGS_RELEASE "-O2" CACHE STRING "Release flags")
set(CMAKE_CUDA_ARCHITECTURES all-major CACHE STRING "GPU generations to ship code for")

project(Warpscope VERSION 0.1.0 LANGUAGES CXX CUDA)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_INSTALL_RPATH $ORIGIN/../lib/warpscope)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

find_package(CUDAToolkit 13 REQUIRED)
find_package(fmt REQUIRED)
find_package(magic_enum REQUIRED)
find_package(Threads REQUIRED)

include(cmake/targets.cmake)
include(cmake/sanitizers.cmake)

add_subdirectory(kernels)
add_subdirectory(app)

warpscope_data(assets shaders kernels/lessons)

include(cmake/package.cmake)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
