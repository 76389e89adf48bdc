find_package(benchmark REQUIRED)
add_executable(explain_bench EXCLUDE_FROM_ALL explain_bench.cc)
target_include_directories(explain_bench PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(explain_bench PRIVATE daemon benchmark::benchmark_main)
