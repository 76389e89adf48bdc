bellows_test(install_test USES playground cli)
target_sources(install_test PRIVATE ../e2e_azure/harness.cc)
add_dependencies(install_test bellows)
