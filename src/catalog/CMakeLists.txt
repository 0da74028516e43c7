caulk_layer(catalog caulk_iceberg caulk_storage dep::json dep::sqlite dep::yaml)
caulk_module(postgres FOR catalog SOURCES postgres/postgres.cc LIBRARIES dep::pq)
caulk_module(mysql FOR catalog SOURCES mysql/mysql.cc LIBRARIES dep::mariadb)
caulk_module(hive FOR catalog SOURCES hive/connection.cc hive/kerberos.cc hive/socket.cc
                                      hive/wire.cc LIBRARIES dep::gssapi)
