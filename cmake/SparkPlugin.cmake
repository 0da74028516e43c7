# Puts the Spark plugin's jar in the wheel. The rest of the package needs no Java, so a machine that
# cannot build the jar still gets that, and caulk.spark.jar() says what is missing.

find_program(CAULK_MAVEN mvn NO_CACHE)
find_program(CAULK_JAVAC javac HINTS $ENV{JAVA_HOME}/bin NO_CACHE)
if(NOT CAULK_MAVEN OR NOT CAULK_JAVAC)
  message(WARNING "Leaving out the Spark plugin, which needs a JDK and Maven.")
  return()
endif()

set(target ${PROJECT_BINARY_DIR}/spark)
execute_process(COMMAND ${CAULK_MAVEN} --quiet --batch-mode -Dcaulk.target=${target}
                        --file ${CMAKE_CURRENT_LIST_DIR}/../spark/pom.xml package
                RESULT_VARIABLE failed)
if(failed)
  message(WARNING "Leaving out the Spark plugin, which Maven could not build.")
  return()
endif()
install(FILES ${target}/caulk-spark.jar DESTINATION caulk)
