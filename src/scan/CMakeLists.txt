caulk_layer(scan caulk_rules)
set_source_files_properties(version.cc PROPERTIES COMPILE_DEFINITIONS
                                                  CAULK_VERSION="${PROJECT_VERSION}")
