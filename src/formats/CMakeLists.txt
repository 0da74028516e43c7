caulk_layer(formats caulk_storage dep::deflate dep::json dep::parquet dep::protozero dep::roaring
            FOLDERS avro orc parquet puffin)
