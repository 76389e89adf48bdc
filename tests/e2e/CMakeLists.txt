bellows_test(e2e_test USES playground)
add_dependencies(e2e_test bellows)
