caulk_layer(plan caulk_scan caulk_guard)
