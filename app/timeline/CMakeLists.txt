find_package(nlohmann_json REQUIRED)
find_package(simdjson REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)

warpscope_library(timeline warpscope_analysis)
warpscope_embeddable(timeline)
target_link_libraries(warpscope_timeline PRIVATE
  nlohmann_json::nlohmann_json simdjson::simdjson ${SQLite3_LIBRARIES} tomlplusplus::tomlplusplus ZLIB::ZLIB)
