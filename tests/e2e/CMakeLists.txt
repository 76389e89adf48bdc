bellows_test(e2e_test USES playground daemon)
