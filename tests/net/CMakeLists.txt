bellows_test(net_test USES net)
