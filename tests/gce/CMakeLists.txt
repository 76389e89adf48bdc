bellows_test(gce_test USES cloud playground)
target_sources(gce_test PRIVATE ../cloud/driver.cc)
