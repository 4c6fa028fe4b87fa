# Loaded only when something is recorded: by CUDA into a user's program, or by us for an experiment.
add_library(warpscope_recorder MODULE activity.cpp buffers.cpp calls.cpp subscription.cpp entry_points.cpp)
target_link_libraries(warpscope_recorder PRIVATE warpscope_options CUDA::cupti ${CMAKE_DL_LIBS})
# The program may bring an older C++ library than ours.
target_link_options(warpscope_recorder PRIVATE -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL
  LINKER:--as-needed LINKER:-z,nodelete)
set_target_properties(warpscope_recorder PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
install(TARGETS warpscope_recorder DESTINATION lib)
