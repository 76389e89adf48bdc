bellows_test(config_test USES daemon)
