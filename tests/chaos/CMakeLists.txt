bellows_test(chaos_test USES playground PkgConfig::re2)
target_sources(chaos_test PRIVATE ../cloud/proxy.cc)
add_dependencies(chaos_test bellows)
set_tests_properties(chaos_test PROPERTIES ENVIRONMENT GTEST_FILTER=-*Slow*)
