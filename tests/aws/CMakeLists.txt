bellows_test(aws_test USES cloud playground)
target_sources(aws_test PRIVATE ../cloud/driver.cc)
add_dependencies(aws_test bellows)
