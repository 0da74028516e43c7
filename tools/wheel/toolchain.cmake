# The compiler and the libraries that build.sh installs, and nothing of this machine's.

set(home $ENV{CAULK_WHEEL})
set(CMAKE_CXX_COMPILER ${home}/compiler/bin/x86_64-conda-linux-gnu-g++)
set(CMAKE_PREFIX_PATH ${home}/libraries)
set(CMAKE_IGNORE_PREFIX_PATH / /usr /usr/local)
set(CAULK_HAS_MOLD OFF CACHE BOOL "")
foreach(kind EXE MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT
      "-L${home}/oldest/link -Wl,-rpath-link,${home}/libraries/lib -Wl,--exclude-libs,ALL")
endforeach()
set(CMAKE_CXX_STANDARD_LIBRARIES_INIT "-ldl -lpthread")

# The connector loads these when a server asks for them, as MySQL does for the first.
set(CAULK_MARIADB_PLUGINS caching_sha2_password sha256_password client_ed25519 mysql_clear_password
                          dialog auth_gssapi_client)
list(TRANSFORM CAULK_MARIADB_PLUGINS REPLACE ".+" "${home}/libraries/lib/mariadb/plugin/\\0.so")
