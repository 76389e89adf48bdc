bellows_test(report_test USES daemon)
