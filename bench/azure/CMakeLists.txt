add_compile_options(-O0)
add_executable(bench_azure EXCLUDE_FROM_ALL main.cc)
target_link_libraries(bench_azure PRIVATE cloud playground)
target_precompile_headers(bench_azure REUSE_FROM playground_headers)
