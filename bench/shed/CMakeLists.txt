add_compile_options(-O0)
add_executable(bench_shed main.cc)
target_link_libraries(bench_shed PRIVATE playground)
target_precompile_headers(bench_shed REUSE_FROM playground_headers)
