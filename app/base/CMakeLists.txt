find_package(reproc++ REQUIRED)

warpscope_library(base reproc++)
