bellows_test(simulate_test USES whatif playground)
add_dependencies(simulate_test bellows)
