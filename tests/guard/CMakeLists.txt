caulk_test(guard caulk_guard caulk_toy_table)
