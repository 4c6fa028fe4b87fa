find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

warpscope_library(cli warpscope_analyzer warpscope_ui_shell CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(warpscope_cli PRIVATE WARPSCOPE_VERSION="${PROJECT_VERSION}")
# Parsing options and printing reports is never hot, and CLI11 is slow to optimise.
target_compile_options(warpscope_cli PRIVATE -O0)
