bellows_test(playground_test USES playground)
