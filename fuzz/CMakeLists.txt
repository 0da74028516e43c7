# Every build replays fuzz/inputs as a test. fuzz/run.sh builds the fuzzer itself, with Clang.

add_executable(fuzz_test replay_test.cc targets.cc)
target_link_libraries(fuzz_test PRIVATE caulk_test_support caulk_iceberg caulk_checkpoint)
target_compile_options(fuzz_test PRIVATE -O0)
set_target_properties(fuzz_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_test(NAME fuzz_test COMMAND fuzz_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

# Only the parsers: the linker drops the functions that would need the rest.
set(src ${PROJECT_SOURCE_DIR}/src)
file(GLOB_RECURSE parsers CONFIGURE_DEPENDS ${src}/base/*.cc ${src}/formats/*.cc ${src}/iceberg/*.cc)
list(FILTER parsers EXCLUDE REGEX "/(parquet/scan|row_scan|module|manifest_writer)\\.cc$")
list(APPEND parsers ${src}/storage/storage.cc ${src}/checkpoint/block_reader.cc
     ${src}/checkpoint/codec.cc ${src}/checkpoint/format.cc ${src}/checkpoint/wire.cc)
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CAULK_SANITIZE)
  add_executable(fuzzer EXCLUDE_FROM_ALL fuzzer.cc targets.cc ${parsers})
  target_compile_options(fuzzer PRIVATE -fsanitize=fuzzer -ffunction-sections)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer LINKER:--gc-sections)
  target_include_directories(fuzzer PRIVATE ${PROJECT_SOURCE_DIR}/include ${src})
  target_link_libraries(fuzzer PRIVATE dep::arrow dep::deflate dep::fmt dep::isal dep::json
                                       dep::openssl dep::protozero dep::roaring dep::xxhash)
  set_target_properties(fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
else()
  add_library(fuzzer_entry OBJECT fuzzer.cc)
  target_link_libraries(fuzzer_entry PRIVATE caulk_base)
endif()
