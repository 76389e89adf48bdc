bellows_test(cloud_test USES cloud playground)
