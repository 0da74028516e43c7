caulk_test(rules caulk_rules)
