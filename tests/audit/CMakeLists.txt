caulk_test(audit caulk_audit)
