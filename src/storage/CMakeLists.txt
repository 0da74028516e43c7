caulk_layer(storage caulk_base dep::json dep::openssl)
caulk_module(http FOR storage SOURCES curl/transport.cc LIBRARIES dep::curl)
caulk_module(aws FOR storage SOURCES arrow/aws_chain.cc LIBRARIES dep::arrow_s3)
caulk_module(cloud FOR storage
             SOURCES arrow/cloud.cc arrow/cloud_storage.cc path.cc settings.cc storage.cc
             LIBRARIES dep::arrow_azure dep::arrow_gcs)
