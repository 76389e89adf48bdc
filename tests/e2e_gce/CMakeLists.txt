bellows_test(e2e_gce_test USES playground)
add_dependencies(e2e_gce_test bellows)
