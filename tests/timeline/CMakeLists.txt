find_package(nlohmann_json REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)

warpscope_tests(timeline warpscope_timeline nlohmann_json::nlohmann_json ${SQLite3_LIBRARIES} ZLIB::ZLIB)
