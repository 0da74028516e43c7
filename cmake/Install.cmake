# What a wheel holds, or else what `cmake --install` gives: the program, libcaulk, its headers, and
# the package for find_package(caulk). The modules go where src/base/module.cc looks for them.

get_property(modules GLOBAL PROPERTY CAULK_MODULES)

if(SKBUILD)
  set_target_properties(caulk caulk_python ${modules} PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS caulk caulk_python ${modules} DESTINATION caulk)
  if(CAULK_MARIADB_PLUGINS)
    install(FILES ${CAULK_MARIADB_PLUGINS} DESTINATION caulk/mariadb)
  endif()
  include(cmake/SparkPlugin.cmake)
  return()
endif()

add_library(caulk_library SHARED)
foreach(layer ${caulk_layers})
  if(NOT layer STREQUAL cli)
    target_sources(caulk_library PRIVATE $<TARGET_OBJECTS:caulk_${layer}>)
    target_link_libraries(caulk_library PRIVATE caulk_${layer})
  endif()
endforeach()
target_include_directories(caulk_library INTERFACE $<INSTALL_INTERFACE:include>)
target_compile_features(caulk_library INTERFACE cxx_std_20)
set_target_properties(caulk_library PROPERTIES
  OUTPUT_NAME caulk EXPORT_NAME caulk VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set_target_properties(caulk caulk_library ${modules} PROPERTIES
  INSTALL_RPATH ${CAULK_ARROW_LIBRARY_DIR})

install(TARGETS caulk DESTINATION bin)
install(TARGETS caulk_library EXPORT caulk DESTINATION lib)
install(TARGETS ${modules} DESTINATION lib/caulk)
install(DIRECTORY include/caulk DESTINATION include)
install(EXPORT caulk NAMESPACE caulk:: FILE caulk-config.cmake DESTINATION lib/cmake/caulk)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(caulk-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/caulk-config-version.cmake DESTINATION lib/cmake/caulk)
