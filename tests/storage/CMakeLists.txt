caulk_test(storage caulk_storage)

target_link_options(storage_test PRIVATE LINKER:--export-dynamic-symbol=epoll_create1)
add_test(NAME storage_without_epoll COMMAND storage_test --gtest_filter=S3.*:WithoutEpoll.*)
set_tests_properties(storage_without_epoll PROPERTIES
                     ENVIRONMENT "AWS_EC2_METADATA_DISABLED=true;CAULK_TEST_WITHOUT_EPOLL=1")
