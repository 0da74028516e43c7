file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(caulk ${sources})
target_link_libraries(caulk PRIVATE caulk_report caulk_options caulk_checkpoint dep::cli11)
set_target_properties(caulk PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# Parsing runs once, and optimising CLI11 would take longer than the rest of this folder.
set_source_files_properties(main.cc checkpoint_command.cc PROPERTIES COMPILE_OPTIONS -O0)
