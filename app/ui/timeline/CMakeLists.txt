find_package(GIF REQUIRED)

warpscope_library(ui_timeline warpscope_ui_kit warpscope_record GIF::GIF)
