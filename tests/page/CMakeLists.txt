bellows_test(page_test USES playground daemon)
