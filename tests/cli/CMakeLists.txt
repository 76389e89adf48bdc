bellows_test(cli_test USES cli)
