# Installers for ./dev. Each returns at once when it has nothing to do.

CAULK_CACHE=${CAULK_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/caulk}
export CAULK_CACHE

# install_debs PACKAGE...
install_debs() {
  local package missing=() sudo=()
  if ! command -v dpkg-query >/dev/null; then
    echo "dev: this is not Debian or Ubuntu; assuming the equivalents of: $*" >&2
    return
  fi
  for package in "$@"; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
      missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# install_requirements FILE: Python packages into .venv.
install_requirements() {
  local stamp=.venv/installed-${1//\//-}
  cmp -s "$1" "$stamp" && return
  if [ ! -x .venv/bin/uv ]; then
    python3 -m venv .venv
    .venv/bin/pip install --quiet uv
  fi
  .venv/bin/uv pip install --quiet --python .venv --requirements "$1"
  cp "$1" "$stamp"
}

# install_conda FOLDER ARG...: packages of conda-forge. A change of the arguments installs them anew.
install_conda() {
  local folder=$1
  shift
  [ "$(cat "$folder/installed" 2>/dev/null)" = "$*" ] && return
  if ! command -v micromamba >/dev/null; then
    echo "dev: micromamba is needed to install $*. See https://mamba.readthedocs.io" >&2
    return 1
  fi
  rm -rf "$folder"
  micromamba create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "$@"
  echo "$*" >"$folder/installed"
}

install_toolchain() {
  install_debs ca-certificates ccache cmake g++ git mold ninja-build python3-dev python3-venv \
    libcli11-dev libcurl4-openssl-dev libdeflate-dev libfmt-dev libgmock-dev libisal-dev \
    libpq-dev libprotozero-dev librapidcheck-dev libroaring-dev libsqlite3-dev libssl-dev \
    libxxhash-dev libyaml-cpp-dev nlohmann-json3-dev \
    libkrb5-dev libmariadb-dev
  install_requirements requirements-dev.txt
}

# install_pom POM NAME: the dependencies of a Maven project into $CAULK_CACHE/jars/NAME.
install_pom() {
  local folder=$CAULK_CACHE/jars/$2
  command -v javac >/dev/null || install_debs openjdk-17-jdk-headless
  cmp -s "$1" "$folder/pom.xml" && return
  command -v mvn >/dev/null || install_debs maven
  rm -rf "$folder"
  mvn --quiet --batch-mode --file "$1" dependency:copy-dependencies -DoutputDirectory="$folder"
  cp "$1" "$folder/pom.xml"
}

install_linters() {
  install_toolchain
  install_pom tools/java/pom.xml lint
}

install_model_jars() { install_pom tests/model/pom.xml model; }

install_jars() {
  install_pom tests/harness/pom.xml spark
  install_model_jars
}
