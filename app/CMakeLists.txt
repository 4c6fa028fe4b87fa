warpscope_subdirectories()

add_executable(warpscope main.cpp)
target_link_libraries(warpscope PRIVATE warpscope_cli)
install(TARGETS warpscope)
