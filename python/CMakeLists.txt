# The extension module caulk._native.

if(NOT Python_EXECUTABLE AND EXISTS ${PROJECT_SOURCE_DIR}/.venv/bin/python)
  set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/.venv/bin/python)
endif()
find_package(Python 3.10 COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
if(NOT Python_Development.Module_FOUND)
  message(FATAL_ERROR "Python's headers are missing. On Debian or Ubuntu, install them with:\n"
                      "  sudo apt-get install python3-dev")
endif()
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_DIR OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT nanobind_DIR)
  message(FATAL_ERROR "nanobind is missing. Install it with:\n"
                      "  ${Python_EXECUTABLE} -m pip install 'nanobind==3.*'")
endif()
find_package(nanobind CONFIG REQUIRED)
# For ccache, as with Arrow's headers.
file(CREATE_LINK ${nanobind_DIR}/.. ${PROJECT_BINARY_DIR}/nanobind-home SYMBOLIC)
set(NB_DIR ${PROJECT_BINARY_DIR}/nanobind-home)

file(GLOB sources CONFIGURE_DEPENDS native/*.cc)
nanobind_add_module(caulk_python STABLE_ABI NB_SUPPRESS_WARNINGS NOMINSIZE ${sources})
target_link_libraries(caulk_python PRIVATE caulk_report caulk_options caulk_checkpoint)
target_link_options(caulk_python PRIVATE LINKER:--exclude-libs,ALL)
# This is glue, which is called once for a frame or a table.
target_compile_options(caulk_python PRIVATE -O1)
set_target_properties(caulk_python PROPERTIES OUTPUT_NAME _native
                                              LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(SKBUILD)
  file(GLOB notices ${nanobind_DIR}/../../nanobind-*.dist-info/licenses/*)
  install(FILES ${notices} DESTINATION ${SKBUILD_METADATA_DIR}/licenses/nanobind)
  # Its hash map has its licence at the head of each file.
  install(FILES ${NB_DIR}/ext/robin_map/include/tsl/robin_growth_policy.h
          DESTINATION ${SKBUILD_METADATA_DIR}/licenses/robin-map)
endif()

# In a checkout that ./dev set up, .venv imports the package from this folder.
if(Python_EXECUTABLE STREQUAL ${PROJECT_SOURCE_DIR}/.venv/bin/python AND NOT SKBUILD)
  set(package ${CMAKE_CURRENT_SOURCE_DIR}/caulk)
  file(WRITE ${Python_SITELIB}/caulk.pth "${CMAKE_CURRENT_SOURCE_DIR}\n")
  add_dependencies(caulk_python caulk)
  add_custom_command(TARGET caulk_python POST_BUILD
    COMMAND ln -sf $<TARGET_FILE:caulk_python> $<TARGET_FILE:caulk> ${package})
endif()
