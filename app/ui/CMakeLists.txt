warpscope_subdirectories()

# Laying out controls is never what a frame waits for, and this much formatting code is slow to optimise.
foreach(library views panels shell)
  target_compile_options(warpscope_ui_${library} PRIVATE -O1)
endforeach()
