bellows_test(e2e_azure_test USES playground)
add_dependencies(e2e_azure_test bellows)
