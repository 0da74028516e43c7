caulk_layer(commands caulk_recovery)
