add_executable(bench_gce EXCLUDE_FROM_ALL main.cc)
target_link_libraries(bench_gce PRIVATE cloud playground)
