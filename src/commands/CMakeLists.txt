caulk_layer(commands caulk_recovery FOLDERS compare)
