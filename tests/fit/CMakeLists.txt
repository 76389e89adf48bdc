bellows_test(fit_test USES fit playground)
