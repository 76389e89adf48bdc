add_executable(bench_scale main.cc cluster.cc)
target_include_directories(bench_scale PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(bench_scale PRIVATE control)
target_precompile_headers(bench_scale REUSE_FROM core_headers)
