caulk_test(commands caulk_commands)
