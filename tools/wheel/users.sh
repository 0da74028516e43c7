# Installs what the wheel's tests need, under $WHEEL. Needs build.sh and tools/install_servers.sh.

# install_user NAME CONDA_PACKAGES PYPI_PACKAGES: a Python, and beside it packages that it may add.
install_user() {
  local home=$WHEEL/users/$1
  install_conda "$home" pip $2
  [ "$(cat "$home-packages/installed" 2>/dev/null)" = "$2 $3" ] && return
  rm -rf "$home-packages"
  .venv/bin/uv pip install --quiet --compile-bytecode --python "$home/bin/python" \
    --target "$home-packages" $3
  echo "$2 $3" >"$home-packages/installed"
}

install_wheel_users() {
  install_debs bubblewrap
  install_conda "$WHEEL/system" "libstdcxx-ng=$OLDEST_LIBSTDCXX" "libgcc-ng=$OLDEST_LIBSTDCXX" zlib=1.2.11
  install_user old "python=3.12 openjdk=17 bash coreutils" "pyarrow==17.* pandas==2.* dask distributed"
  install_user new python=3.14 "pyarrow==27.*"
  install_conda "$WHEEL/linters" actionlint shellcheck
  [ -x "$WHEEL/linters/node_modules/.bin/dockerfile-utils" ] ||
    npm install --silent --no-audit --no-fund --prefix "$WHEEL/linters" dockerfile-utils@0.16
}
