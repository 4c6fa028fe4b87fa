# One version for Turing, and one for the GPUs that can reduce across a warp in one instruction.
set(outputs "")
foreach(architecture 75 80)
  set(output ${WARPSCOPE_DATA_DIR}/probes/sm_${architecture}.ptx)
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${WARPSCOPE_DATA_DIR}/probes
    COMMAND ${CMAKE_CUDA_COMPILER} -ptx -rdc=true -std=c++20 -arch=compute_${architecture} --expt-relaxed-constexpr
      -ccbin ${CMAKE_CXX_COMPILER} $<$<BOOL:${CMAKE_COMPILE_WARNING_AS_ERROR}>:--Werror=all-warnings>
      -I${PROJECT_SOURCE_DIR}/app -MD -MF sm_${architecture}.d ${CMAKE_CURRENT_SOURCE_DIR}/probes.cu -o ${output}
    DEPENDS probes.cu
    DEPFILE sm_${architecture}.d
    COMMENT "Compiling the probes for sm_${architecture}")
  list(APPEND outputs ${output})
endforeach()
add_custom_target(warpscope_probes DEPENDS ${outputs})
install(FILES ${outputs} DESTINATION share/warpscope/probes)
