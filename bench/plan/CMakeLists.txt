find_package(benchmark REQUIRED)
add_executable(purchase_bench EXCLUDE_FROM_ALL purchase_bench.cc)
target_include_directories(purchase_bench PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(purchase_bench PRIVATE plan benchmark::benchmark_main)
