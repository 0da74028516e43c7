# Builds the wheels and the program's archive, for ./dev. Needs tools/install.sh.

WHEEL=$CAULK_CACHE/wheel

# The oldest system that the wheel runs on. Arrow's libraries need as much.
OLDEST_GLIBC=2.28
OLDEST_LIBSTDCXX=8.5.0
# Later releases of libcurl, libpq and libsqlite bring ICU along, which is 15 MB.
BUNDLED=(croaring=0.2.66 fmt=9.1 isa-l krb5 libcurl=8.14.1 libdeflate libpq=16 libsqlite=3.46.1
  mariadb-connector-c=3.3 openssl=3 xxhash yaml-cpp-static=0.7)
# Libraries that are all headers, and their folders below /usr/include.
declare -A HEADERS=([libcli11-dev]=CLI [libprotozero-dev]=protozero [nlohmann-json3-dev]=nlohmann)

install_wheel_toolchain() {
  local folder archive
  install_debs ca-certificates ccache cmake maven ninja-build "${!HEADERS[@]}"
  command -v javac >/dev/null || install_debs openjdk-17-jdk-headless
  install_conda "$WHEEL/compiler" gxx_linux-64=12 "sysroot_linux-64=$OLDEST_GLIBC"
  install_conda "$WHEEL/oldest" "libstdcxx-ng=$OLDEST_LIBSTDCXX"
  # OpenSSL and Kerberos read settings below their prefix, so it must be one that only root writes.
  install_conda "$WHEEL/libraries" --relocate-prefix /opt/caulk "${BUNDLED[@]}"
  rm -f "$WHEEL"/libraries/lib/{libstdc++,libgcc_s,libyaml-cpp}.so*
  for folder in "${HEADERS[@]}"; do ln -sfn "/usr/include/$folder" "$WHEEL/libraries/include/"; done
  # What the oldest C++ library lacks is linked in from the compiler's.
  archive=$("$WHEEL/compiler/bin/x86_64-conda-linux-gnu-g++" -print-file-name=libstdc++.a)
  mkdir -p "$WHEEL/oldest/link"
  echo "INPUT(\"$WHEEL/oldest/lib/libstdc++.so.6\" \"$archive\")" >"$WHEEL/oldest/link/libstdc++.so"
}

# build_wheel PYTHON: a wheel for that version. From 3.12 on, one wheel serves them all.
build_wheel() {
  local home=$WHEEL/python-$1 folder=build/wheel-$1 arrow=() pyarrow
  install_conda "$home" "python=$1" pip
  "$home/bin/pip" install --quiet --root-user-action=ignore --requirement tools/wheel/requirements.txt
  if [ "$1" = 3.10 ]; then # It has no pyarrow that is new enough to take Arrow from.
    pyarrow=$(grep -o 'pyarrow==[0-9]*' pyproject.toml)
    [ -d "$home/$pyarrow" ] || "$home/bin/pip" install --quiet --root-user-action=ignore \
      --target "$home/$pyarrow" --python-version 3.12 --only-binary :all: "$pyarrow.*"
    arrow=(--config-settings "cmake.define.CAULK_PYARROW=$home/$pyarrow/pyarrow")
  fi
  rm -rf "$folder/plain"
  CMAKE_BUILD_PARALLEL_LEVEL=${CAULK_JOBS:-$(nproc)} CAULK_WHEEL=$WHEEL \
    "$home/bin/pip" wheel --quiet --no-deps --wheel-dir "$folder/plain" \
    --config-settings "build-dir=$folder" "${arrow[@]}" \
    --config-settings "cmake.toolchain-file=$PWD/tools/wheel/toolchain.cmake" .
  PATH=$home/bin:$PATH python tools/wheel/bundle.py "$folder"/plain/*.whl dist \
    --platform "manylinux_${OLDEST_GLIBC/./_}_x86_64" --toolchain "$WHEEL" --headers "${!HEADERS[@]}"
}
