caulk_layer(recovery caulk_commit)
