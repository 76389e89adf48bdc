add_executable(aws_bench EXCLUDE_FROM_ALL refresh.cc)
target_link_libraries(aws_bench PRIVATE cloud playground)
