warpscope_library(ui_shell warpscope_ui_panels)

install(FILES ${PROJECT_SOURCE_DIR}/assets/warpscope.desktop DESTINATION share/applications)
install(FILES ${PROJECT_SOURCE_DIR}/assets/warpscope.svg DESTINATION share/icons/hicolor/scalable/apps)
