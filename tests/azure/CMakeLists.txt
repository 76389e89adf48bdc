bellows_test(azure_test USES cloud arm_emulator)
target_sources(azure_test PRIVATE ../cloud/driver.cc)
