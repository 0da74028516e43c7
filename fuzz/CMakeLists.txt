# Every build replays fuzz/inputs as a test. fuzz/run.sh builds the fuzzer itself, with Clang.

set(src ${PROJECT_SOURCE_DIR}/src)
set(targets metadata_rules.cc records.cc replies.cc settings.cc surroundings.cc
            ${src}/catalog/hive/connection.cc ${src}/catalog/hive/kerberos.cc
            ${src}/catalog/hive/wire.cc)
set_source_files_properties(${targets} PROPERTIES COMPILE_OPTIONS -O0)

add_executable(fuzz_test replay_test.cc formats.cc ${targets})
target_link_libraries(fuzz_test PRIVATE caulk_test_support caulk_commands caulk_options
                                        dep::gssapi)
target_compile_options(fuzz_test PRIVATE -O0)
set_target_properties(fuzz_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_test(NAME fuzz_test COMMAND fuzz_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

if(NOT (CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CAULK_SANITIZE))
  add_library(fuzzer_entry OBJECT fuzzer.cc)
  target_link_libraries(fuzzer_entry PRIVATE caulk_base)
  return()
endif()

# Only the parsers are instrumented. Whatever else they call comes from the release build.
set(hot
    base/*.cc formats/*.cc iceberg/*.cc storage/storage.cc checkpoint/block_reader.cc
    checkpoint/codec.cc checkpoint/format.cc checkpoint/wire.cc)
# These are not optimised, which saves more time in building than it costs in running.
set(cold
    storage/azure_a*.cc storage/gcs_api.cc storage/hdfs.cc storage/objects.cc storage/path.cc
    storage/s3.cc storage/s3_client.cc storage/s3_listing.cc storage/settings.cc
    storage/webhdfs.cc storage/xml.cc storage/aws_credentials.cc
    catalog/config.cc catalog/endpoint.cc catalog/folder_head.cc catalog/glue.cc catalog/hive.cc
    catalog/hive_table.cc catalog/json_access.cc catalog/next_metadata.cc catalog/rest.cc
    catalog/rest_client.cc catalog/rest_signer.cc catalog/rest_table.cc catalog/sql_address.cc
    catalog/vended_credentials.cc options/parse.cc options/times.cc options/value_types.cc
    findings/blocks.cc findings/edit.cc evidence/statistics_files.cc rules/kinds.cc
    rules/table/*.cc scan/run_stage.cc plan/saved_plan.cc
    audit/acceptances.cc audit/ledger.cc audit/proofs.cc audit/state.cc)
foreach(sources hot cold)
  list(TRANSFORM ${sources} PREPEND ${src}/)
  file(GLOB_RECURSE ${sources} CONFIGURE_DEPENDS ${${sources}})
endforeach()
list(FILTER hot EXCLUDE REGEX "/(parquet/scan|row_scan|module|manifest_writer)\\.cc$")
set_source_files_properties(${cold} PROPERTIES COMPILE_OPTIONS -O0)

set(rest ${caulk_layers})
list(REMOVE_ITEM rest cli)
list(REVERSE rest)
list(TRANSFORM rest REPLACE ".+" "${PROJECT_SOURCE_DIR}/build/release/src/\\0/libcaulk_\\0.a")

add_executable(fuzzer EXCLUDE_FROM_ALL fuzzer.cc formats.cc ${targets} ${hot} ${cold})
target_compile_options(fuzzer PRIVATE -fsanitize=fuzzer)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
target_include_directories(fuzzer PRIVATE ${PROJECT_SOURCE_DIR}/include ${src})
target_link_libraries(fuzzer PRIVATE ${rest} dep::arrow dep::deflate dep::fmt dep::gssapi dep::isal
                                     dep::json dep::openssl dep::parquet dep::protozero
                                     dep::roaring dep::sqlite dep::xxhash dep::yaml)
set_target_properties(fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
