bellows_test(plan_test USES plan)
