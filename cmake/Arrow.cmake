# Apache Arrow C++ as dep::arrow, dep::parquet, dep::arrow_flight, dep::arrow_s3, dep::arrow_gcs
# and dep::arrow_azure: a system install of the pinned major version, else the pyarrow wheel's.

set(CAULK_ARROW_MAJOR 27)
set(CAULK_PYARROW "" CACHE PATH "The folder of a pyarrow, which may be for another Python")

if(NOT SKBUILD)
  find_package(Arrow ${CAULK_ARROW_MAJOR} CONFIG QUIET)
endif()
if(Arrow_FOUND)
  get_target_property(arrow_library Arrow::arrow_shared LOCATION)
  get_target_property(arrow_include_dir Arrow::arrow_shared INTERFACE_INCLUDE_DIRECTORIES)
  get_filename_component(CAULK_ARROW_LIBRARY_DIR ${arrow_library} DIRECTORY)
else()
  if(NOT Python_EXECUTABLE AND EXISTS ${PROJECT_SOURCE_DIR}/.venv/bin/python)
    set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/.venv/bin/python)
  endif()
  find_package(Python 3.10 COMPONENTS Interpreter REQUIRED)
  if(CAULK_PYARROW)
    set(CAULK_ARROW_LIBRARY_DIR ${CAULK_PYARROW})
  elseif(Python_VERSION VERSION_LESS 3.11)
    message(FATAL_ERROR "pyarrow ${CAULK_ARROW_MAJOR} has no wheel for Python 3.10. Borrow the "
      "Arrow of a later one:\n"
      "  pip install --target /tmp/arrow --python-version 3.12 --only-binary :all: "
      "'pyarrow==${CAULK_ARROW_MAJOR}.*'\n"
      "  pip install -C cmake.define.CAULK_PYARROW=/tmp/arrow/pyarrow .")
  else()
    execute_process(
      COMMAND ${Python_EXECUTABLE} -c "import pyarrow; print(pyarrow.__path__[0], end='')"
      OUTPUT_VARIABLE CAULK_ARROW_LIBRARY_DIR ERROR_QUIET)
  endif()
  # pip builds in a new environment each time. One name for its headers lets ccache see no change.
  set(arrow_include_dir ${PROJECT_BINARY_DIR}/arrow)
  file(CREATE_LINK "${CAULK_ARROW_LIBRARY_DIR}/include" ${arrow_include_dir} SYMBOLIC)
endif()

if(NOT EXISTS ${CAULK_ARROW_LIBRARY_DIR}/libarrow.so.${CAULK_ARROW_MAJOR}00)
  message(FATAL_ERROR "Apache Arrow ${CAULK_ARROW_MAJOR} is missing. Install it with:\n"
                      "  ${Python_EXECUTABLE} -m pip install 'pyarrow==${CAULK_ARROW_MAJOR}.*'")
endif()

# Python users have a pyarrow of their own, of any version. The loader tells libraries apart by
# name, so the package gets copies under other names.
function(caulk_copy_arrow name)
  find_program(CAULK_PATCHELF patchelf REQUIRED NO_CACHE)
  set(copy ${PROJECT_BINARY_DIR}/libcaulk_${name}.so)
  execute_process(COMMAND ${CMAKE_STRIP} --strip-unneeded -o ${copy} ${library}
                  COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND ${CAULK_PATCHELF} --set-soname libcaulk_${name}.so --replace-needed
                          libarrow.so.${CAULK_ARROW_MAJOR}00 libcaulk_arrow.so ${copy}
                  COMMAND_ERROR_IS_FATAL ANY)
  install(FILES ${copy} DESTINATION caulk)
  set(library ${copy} PARENT_SCOPE)
endfunction()

if(SKBUILD)
  file(GLOB notices ${CAULK_ARROW_LIBRARY_DIR}-*.dist-info/licenses/*)
  install(FILES ${notices} DESTINATION ${SKBUILD_METADATA_DIR}/licenses/arrow)
endif()

foreach(name arrow parquet arrow_flight arrow_s3 arrow_gcs arrow_azure)
  add_library(dep::${name} INTERFACE IMPORTED GLOBAL)
  target_include_directories(dep::${name} INTERFACE ${arrow_include_dir})
  set(library ${CAULK_ARROW_LIBRARY_DIR}/lib${name}.so.${CAULK_ARROW_MAJOR}00)
  if(EXISTS ${library}) # Some builds keep the file systems inside libarrow.
    if(SKBUILD)
      caulk_copy_arrow(${name})
    endif()
    target_link_libraries(dep::${name} INTERFACE ${library})
  endif()
  if(NOT name STREQUAL arrow)
    target_link_libraries(dep::${name} INTERFACE dep::arrow)
  endif()
endforeach()
