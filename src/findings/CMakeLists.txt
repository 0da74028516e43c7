caulk_layer(findings caulk_iceberg caulk_checkpoint dep::protozero dep::xxhash)
