warpscope_library(analyzer warpscope_compile warpscope_cpu warpscope_gpu)
if(EXISTS ${PROJECT_SOURCE_DIR}/app/gpu/gpu_engine.cpp)
  set_property(SOURCE analyzer.cpp APPEND PROPERTY COMPILE_DEFINITIONS HAS_GPU_ENGINE)
endif()
