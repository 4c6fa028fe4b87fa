warpscope_subdirectories()
install(PROGRAMS run RENAME warpscope-bench TYPE BIN COMPONENT tests EXCLUDE_FROM_ALL)
