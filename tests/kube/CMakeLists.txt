bellows_test(kube_test USES playground)
