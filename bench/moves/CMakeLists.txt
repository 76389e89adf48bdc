add_executable(bench_moves main.cc)
target_include_directories(bench_moves PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(bench_moves PRIVATE control)
target_precompile_headers(bench_moves REUSE_FROM core_headers)
