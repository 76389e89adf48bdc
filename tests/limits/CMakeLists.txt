bellows_test(limits_test USES fuzz_targets)
