find_package(tomlplusplus REQUIRED)

warpscope_library(lessons warpscope_analysis warpscope_base tomlplusplus::tomlplusplus)
