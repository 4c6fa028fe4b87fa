warpscope_library(analyzer warpscope_compile warpscope_gpu)
# An engine is used once it is in the tree.
if(EXISTS ${PROJECT_SOURCE_DIR}/app/cpu/CMakeLists.txt)
  target_link_libraries(warpscope_analyzer PUBLIC warpscope_cpu)
  set_property(SOURCE analyzer.cpp APPEND PROPERTY COMPILE_DEFINITIONS HAS_CPU_ENGINE)
endif()
if(EXISTS ${PROJECT_SOURCE_DIR}/app/gpu/gpu_engine.cpp)
  set_property(SOURCE analyzer.cpp APPEND PROPERTY COMPILE_DEFINITIONS HAS_GPU_ENGINE)
endif()
