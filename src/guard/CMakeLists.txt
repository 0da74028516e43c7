caulk_layer(guard caulk_iceberg dep::xxhash)
