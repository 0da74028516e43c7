caulk_layer(report caulk_commands)
