add_compile_options(-O0)
add_executable(bench_soak main.cc)
target_link_libraries(bench_soak PRIVATE playground)
target_precompile_headers(bench_soak REUSE_FROM playground_headers)
