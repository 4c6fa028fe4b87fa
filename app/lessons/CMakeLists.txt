find_package(tomlplusplus REQUIRED)

warpscope_library(lessons warpscope_analyzer tomlplusplus::tomlplusplus)
