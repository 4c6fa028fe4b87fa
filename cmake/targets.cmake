# Where the build tree keeps what an installation keeps in share/warpscope.
set(WARPSCOPE_DATA_DIR ${PROJECT_BINARY_DIR}/share/warpscope)

add_library(warpscope_options INTERFACE)
target_include_directories(warpscope_options INTERFACE ${PROJECT_SOURCE_DIR}/app)
target_compile_options(warpscope_options INTERFACE
  $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wshadow=local -Wno-missing-field-initializers>)
target_link_libraries(warpscope_options INTERFACE fmt::fmt magic_enum::magic_enum Threads::Threads)

# warpscope_library(NAME [LIBRARY...]): the library warpscope_NAME, of every .cpp file below this folder.
function(warpscope_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(warpscope_${name} STATIC ${sources})
  target_link_libraries(warpscope_${name} PUBLIC warpscope_options ${ARGN})
endfunction()

# warpscope_embeddable(NAME): lets the library warpscope_NAME be part of one that users' programs load.
function(warpscope_embeddable name)
  set_target_properties(warpscope_${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()

# warpscope_program_library(NAME [LIBRARY...]): lib/libwarpscope_NAME.so, of every .cpp file in this folder, for users'
# programs to link. It shows them only CUDA's names.
function(warpscope_program_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(warpscope_${name} SHARED ${sources})
  target_include_directories(warpscope_${name} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(warpscope_${name} PRIVATE warpscope_options ${ARGN} ${CMAKE_DL_LIBS})
  target_link_options(warpscope_${name} PRIVATE LINKER:--as-needed
    LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/program_library.map)
  install(TARGETS warpscope_${name} DESTINATION lib)
endfunction()

# warpscope_tests(NAME [LIBRARY...]): the GoogleTest program NAME_tests, of every .cpp file in this folder.
function(warpscope_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_tests ${sources})
  target_include_directories(${name}_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_options(${name}_tests PRIVATE -O0)  # Tests spend their time in the libraries; this halves the build.
  target_link_libraries(${name}_tests PRIVATE warpscope_options GTest::gmock_main ${ARGN})
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES TIMEOUT 600 ENVIRONMENT XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/test-cache)
  install(TARGETS ${name}_tests COMPONENT tests EXCLUDE_FROM_ALL)
endfunction()

# warpscope_data(FOLDER... [COMPONENT NAME]): makes folders of the source tree visible to data_dir(),
# under the same relative path, in the build tree and in an installation.
function(warpscope_data)
  cmake_parse_arguments(PARSE_ARGV 0 data "" COMPONENT "")
  if(data_COMPONENT)
    set(component COMPONENT ${data_COMPONENT} EXCLUDE_FROM_ALL)
  endif()
  foreach(folder IN LISTS data_UNPARSED_ARGUMENTS)
    cmake_path(GET folder PARENT_PATH parent)
    file(MAKE_DIRECTORY ${WARPSCOPE_DATA_DIR}/${parent})
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${WARPSCOPE_DATA_DIR}/${folder} SYMBOLIC)
    if(EXISTS ${PROJECT_SOURCE_DIR}/${folder})
      install(DIRECTORY ${PROJECT_SOURCE_DIR}/${folder}/ DESTINATION share/warpscope/${folder} ${component})
    endif()
  endforeach()
endfunction()

# Adds every folder below this one that has a CMakeLists.txt.
function(warpscope_subdirectories)
  file(GLOB lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# warpscope_ptx(NAME SOURCE ARCHITECTURE): the target NAME_ptx, which compiles device functions to data_dir()/ptx/NAME.ptx.
function(warpscope_ptx name source architecture)
  set(output ${WARPSCOPE_DATA_DIR}/ptx/${name}.ptx)
  file(MAKE_DIRECTORY ${WARPSCOPE_DATA_DIR}/ptx)
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_CUDA_COMPILER} -ptx -rdc=true -std=c++20 -arch=compute_${architecture} --expt-relaxed-constexpr
      -ccbin ${CMAKE_CXX_COMPILER} $<$<BOOL:${CMAKE_COMPILE_WARNING_AS_ERROR}>:--Werror=all-warnings>
      -I${PROJECT_SOURCE_DIR}/app -MD -MF ${name}.d ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${output}
    DEPENDS ${source}
    DEPFILE ${name}.d
    COMMENT "Compiling ${name}.ptx")
  add_custom_target(${name}_ptx DEPENDS ${output})
  install(FILES ${output} DESTINATION share/warpscope/ptx)
endfunction()
