set(WARPSCOPE_SANITIZE "" CACHE STRING "address (with undefined behaviour), fuzz (the same, with coverage) or thread")

if(WARPSCOPE_SANITIZE MATCHES "^(address|fuzz)$")
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  set(checks -D_GLIBCXX_ASSERTIONS)
  if(WARPSCOPE_SANITIZE STREQUAL "fuzz")
    list(APPEND checks -fsanitize-coverage=trace-pc)  # Only tests/fuzz links with this.
  endif()
elseif(WARPSCOPE_SANITIZE STREQUAL "thread")
  set(sanitizers -fsanitize=thread)
elseif(WARPSCOPE_SANITIZE)
  message(FATAL_ERROR "WARPSCOPE_SANITIZE is address, fuzz or thread, not ${WARPSCOPE_SANITIZE}")
endif()

if(WARPSCOPE_SANITIZE)
  # The optimiser's warnings are not meant for instrumented code.
  target_compile_options(warpscope_options INTERFACE $<$<COMPILE_LANGUAGE:CXX>:${sanitizers} ${checks} -O1 -g1 -w>)
  target_link_options(warpscope_options INTERFACE ${sanitizers})
endif()
