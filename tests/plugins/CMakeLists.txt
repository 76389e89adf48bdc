bellows_test(plugins_test USES cloud playground)
target_sources(plugins_test PRIVATE ../cloud/driver.cc)
add_dependencies(plugins_test bellows)
