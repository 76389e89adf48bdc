# These mostly wait, or call libraries, so optimising them would only slow the build.
add_compile_options(-O0)
add_library(waste_workloads STATIC figures.cc workload.cc)
target_include_directories(waste_workloads PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(waste_workloads PUBLIC base)

add_executable(bench_waste main.cc real_run.cc)
target_link_libraries(bench_waste PRIVATE playground waste_workloads)
target_precompile_headers(bench_waste REUSE_FROM playground_headers)

add_executable(bench_waste_simulated simulated_main.cc simulated_run.cc)
target_link_libraries(bench_waste_simulated PRIVATE sim spdlog::spdlog waste_workloads)
target_precompile_headers(bench_waste_simulated REUSE_FROM playground_headers)
