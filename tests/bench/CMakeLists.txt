warpscope_subdirectories()
