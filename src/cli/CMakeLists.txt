file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(caulk ${sources})
target_link_libraries(caulk PRIVATE caulk_report caulk_options caulk_checkpoint dep::cli11)
set_target_properties(caulk PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# Keep every source optimised: the linker takes the first copy of a template for all its callers.
