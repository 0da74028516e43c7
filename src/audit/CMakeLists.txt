# A digest of the code that judges files, so that no proof outlives a change to a rule.
set(judges base formats iceberg findings evidence rules scan audit)
list(TRANSFORM judges PREPEND ${PROJECT_SOURCE_DIR}/src/)
list(TRANSFORM judges APPEND /*.cc OUTPUT_VARIABLE sources)
list(TRANSFORM judges APPEND /*.h OUTPUT_VARIABLE headers)
file(GLOB_RECURSE judges CONFIGURE_DEPENDS ${sources} ${headers})
set(digest ${CMAKE_CURRENT_BINARY_DIR}/rules_digest.cc)
add_custom_command(OUTPUT ${digest} DEPENDS ${judges} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${digest} "-DFILES=${judges}"
          -P ${PROJECT_SOURCE_DIR}/cmake/RulesDigest.cmake)

caulk_layer(audit caulk_scan)
target_sources(caulk_audit PRIVATE ${digest})
