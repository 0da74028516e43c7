caulk_layer(commit caulk_plan)
