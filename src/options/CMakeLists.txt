caulk_layer(options caulk_base)
