# It only waits and watches while it measures, so optimising it would only slow the build.
add_compile_options(-O0)
add_executable(bench_outside churn.cc fleet.cc main.cc objects.cc store.cc traffic.cc trial.cc)
target_link_libraries(bench_outside PRIVATE playground)
target_precompile_headers(bench_outside REUSE_FROM playground_headers)
