bellows_test(decode_test USES playground)
