file(GLOB sources CONFIGURE_DEPENDS store/*.c)
add_executable(bench_store ${sources})
target_link_libraries(bench_store PRIVATE storage)
