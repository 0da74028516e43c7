cmake_minimum_required(VERSION 3.22)
project(caulk VERSION 0.1.0 LANGUAGES CXX)

option(CAULK_TESTS "Build the tests and benchmarks" OFF)
option(CAULK_PYTHON "Build the Python extension" OFF)
set(CAULK_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

# A folder uses only folders before it in this list.
set(caulk_layers base storage formats iceberg catalog checkpoint options findings evidence rules scan
                 guard plan commit recovery audit commands report cli)
foreach(layer ${caulk_layers})
  add_subdirectory(src/${layer})
endforeach()

if(CAULK_PYTHON)
  add_subdirectory(python)
endif()
include(cmake/Install.cmake)

if(CAULK_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
