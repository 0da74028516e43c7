# caulk_layer(<name> <library>... [FOLDERS <folder>...]): the sources of this folder, and of those
# folders below it, as the library caulk_<name>.
function(caulk_layer name)
  cmake_parse_arguments(arg "" "" "FOLDERS" ${ARGN})
  list(TRANSFORM arg_FOLDERS APPEND /*.cc)
  file(GLOB sources CONFIGURE_DEPENDS *.cc ${arg_FOLDERS})
  add_library(caulk_${name} STATIC ${sources})
  target_include_directories(caulk_${name} PUBLIC ${PROJECT_SOURCE_DIR}/include
                                                  ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(caulk_${name} PUBLIC ${arg_UNPARSED_ARGUMENTS})
endfunction()

# caulk_test(<name> <library>...): the sources of this folder as the test program <name>_test.
function(caulk_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE caulk_test_support ${ARGN})
  # Optimising test bodies costs more time than it saves.
  target_compile_options(${name}_test PRIVATE -O0)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_test(NAME ${name}_test COMMAND ${name}_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name}_test PROPERTIES ENVIRONMENT AWS_EC2_METADATA_DISABLED=true)
endfunction()

# caulk_module(<name> FOR <layer> SOURCES <file>... LIBRARIES <library>...): caulk_<name>.so, which
# <layer> loads on demand through src/base/module.h. Keep its sources in a folder below the layer's.
# It may link caulk_base, but not <layer>: whatever builds the layer builds the module first.
function(caulk_module name)
  cmake_parse_arguments(arg "" "FOR" "SOURCES;LIBRARIES" ${ARGN})
  add_library(caulk_${name} MODULE ${arg_SOURCES})
  target_link_libraries(caulk_${name} PRIVATE caulk_base ${arg_LIBRARIES})
  target_link_options(caulk_${name} PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
  set_target_properties(caulk_${name} PROPERTIES PREFIX ""
                                                 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_dependencies(caulk_${arg_FOR} caulk_${name})
  set_property(GLOBAL APPEND PROPERTY CAULK_MODULES caulk_${name})
endfunction()
