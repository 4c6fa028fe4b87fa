add_executable(timeline_bench timeline_bench.cpp)
target_link_libraries(timeline_bench PRIVATE warpscope_ui_timeline)
install(TARGETS timeline_bench COMPONENT tests EXCLUDE_FROM_ALL)
install(PROGRAMS record_overhead.py TYPE BIN COMPONENT tests EXCLUDE_FROM_ALL)
