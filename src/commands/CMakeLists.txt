caulk_layer(commands caulk_recovery caulk_audit FOLDERS audit compare)
