find_package(reproc++ REQUIRED)
find_package(X11 REQUIRED)

add_library(warpscope_window_support STATIC display.cpp drag.cpp real_window.cpp windowless.cpp)
target_link_libraries(warpscope_window_support PUBLIC warpscope_ui_shell PRIVATE reproc++ X11::X11)
target_include_directories(warpscope_window_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(warpscope_window_support PRIVATE -O0)
