caulk_test(plan caulk_plan)
