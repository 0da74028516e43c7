caulk_test(formats caulk_formats)

add_executable(dump_evidence dump/dump_evidence.cc)
target_link_libraries(dump_evidence PRIVATE caulk_formats)
target_compile_options(dump_evidence PRIVATE -O0)
set_target_properties(dump_evidence PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_subdirectory(${PROJECT_SOURCE_DIR}/fuzz fuzz)
