find_package(tomlplusplus REQUIRED)

warpscope_library(ui_model warpscope_analyzer warpscope_lessons warpscope_ui_kit tomlplusplus::tomlplusplus)
if(EXISTS ${PROJECT_SOURCE_DIR}/app/ui/timeline/CMakeLists.txt)
  target_link_libraries(warpscope_ui_model PUBLIC warpscope_ui_timeline)
else()
  set_property(SOURCE no_timeline.cpp PROPERTY COMPILE_DEFINITIONS NO_TIMELINE)
endif()
