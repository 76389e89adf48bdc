find_package(benchmark REQUIRED)
add_executable(fit_bench EXCLUDE_FROM_ALL fit_bench.cc)
target_include_directories(fit_bench PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(fit_bench PRIVATE fit benchmark::benchmark_main)
