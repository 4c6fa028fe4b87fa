find_package(nlohmann_json REQUIRED)

warpscope_tests(cli warpscope_analysis nlohmann_json::nlohmann_json)
add_dependencies(cli_tests warpscope)
