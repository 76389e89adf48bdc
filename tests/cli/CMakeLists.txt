bellows_test(cli_test USES cli playground arm_emulator)
add_dependencies(cli_test bellows)
