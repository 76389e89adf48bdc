# It only waits and watches while it measures, so optimising it would only slow the build.
add_compile_options(-O0)
add_executable(bench_outside churn.cc fleet.cc main.cc objects.cc store.cc traffic.cc trial.cc)
set_property(SOURCE trial.cc PROPERTY COMPILE_DEFINITIONS BELLOWS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(bench_outside PRIVATE playground)
target_precompile_headers(bench_outside REUSE_FROM playground_headers)
