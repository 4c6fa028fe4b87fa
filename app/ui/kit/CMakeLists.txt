# ImGui's own package file asks for the Vulkan and SDL development kits, which we do not use.
find_library(IMGUI_LIBRARY imgui REQUIRED)
find_library(IMPLOT_LIBRARY implot REQUIRED)
find_path(IMGUI_INCLUDE_DIR imgui.h REQUIRED)
find_package(Fontconfig REQUIRED)

warpscope_library(ui_kit warpscope_render ${IMPLOT_LIBRARY} ${IMGUI_LIBRARY} Fontconfig::Fontconfig)
target_include_directories(warpscope_ui_kit SYSTEM PUBLIC ${IMGUI_INCLUDE_DIR})
target_compile_definitions(warpscope_ui_kit PUBLIC IMGUI_DEFINE_MATH_OPERATORS)

foreach(font Ubuntu-R.ttf Ubuntu-M.ttf SourceCodePro-Regular.ttf)
  find_file(FONT_${font} ${font} REQUIRED PATHS ${CMAKE_PREFIX_PATH} $ENV{CONDA_PREFIX} ${IMGUI_INCLUDE_DIR}/..
    /usr/share PATH_SUFFIXES fonts fonts/truetype/ubuntu fonts/adobe-source-code-pro)
  configure_file(${FONT_${font}} ${WARPSCOPE_DATA_DIR}/fonts/${font} COPYONLY)
endforeach()
install(DIRECTORY ${WARPSCOPE_DATA_DIR}/fonts DESTINATION share/warpscope)
