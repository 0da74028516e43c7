caulk_layer(rules caulk_evidence FOLDERS entry path manifest snapshot table)
