find_package(benchmark REQUIRED)
# What they time is in the libraries, so optimising them would only slow the build.
add_compile_options(-O0)
include_directories(${PROJECT_SOURCE_DIR})

add_executable(purchase_bench EXCLUDE_FROM_ALL purchase_bench.cc)
target_link_libraries(purchase_bench PRIVATE sim benchmark::benchmark_main)

add_executable(packing_bench EXCLUDE_FROM_ALL packing_bench.cc)
target_link_libraries(packing_bench PRIVATE plan)
