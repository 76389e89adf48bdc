bellows_test(install_test USES playground cli)
add_dependencies(install_test bellows)
