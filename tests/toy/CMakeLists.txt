add_library(caulk_toy_table STATIC table.cc)
target_link_libraries(caulk_toy_table PUBLIC caulk_test_support caulk_iceberg PRIVATE dep::json)
target_compile_options(caulk_toy_table PRIVATE -O0)
