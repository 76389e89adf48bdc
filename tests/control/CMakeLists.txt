bellows_test(control_test USES cli sim)
