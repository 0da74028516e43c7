caulk_test(options caulk_options)
