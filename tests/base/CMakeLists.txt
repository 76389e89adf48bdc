bellows_test(base_test USES base)
