# Builds and tests the Spark plugin, for ./dev. Needs tools/install.sh.

declare -A SPARK_RELEASES=([3.5]=3.5.10 [4.0]=4.0.5 [4.1]=4.1.4 [4.2]=4.2.1 [4.3]=4.3.0)

# Leaves the jar in build/spark, and where caulk.spark.jar() looks for it in a checkout.
build_jar() {
  local jar=$PWD/build/spark/caulk-spark.jar
  if [ ! -f "$jar" ] || [ -n "$(find spark/pom.xml spark/src -newer "$jar")" ]; then
    command -v javac >/dev/null || install_debs openjdk-17-jdk-headless
    command -v mvn >/dev/null || install_debs maven
    rm -rf build/spark
    mvn --quiet --batch-mode --file spark/pom.xml package -Dcaulk.target="$PWD/build/spark"
  fi
  ln -sf "$jar" python/caulk/
}

# with_spark RELEASE COMMAND...: runs a command in which `import pyspark` gives that release.
with_spark() {
  local version=${SPARK_RELEASES[$1]:?the releases are ${!SPARK_RELEASES[*]}}
  local home=$CAULK_CACHE/spark/$version
  shift
  install_requirements requirements-dev.txt
  install_requirements tests/integration/clusters/requirements.txt
  if ! grep -qx "pyspark==$version" requirements-dev.txt && [ ! -d "$home" ]; then
    rm -rf "$home.partial"
    .venv/bin/uv pip install --quiet --python .venv --target "$home.partial" "pyspark==$version"
    mv "$home.partial" "$home"
  fi
  PYTHONPATH=$home:$PWD/python "$@"
}

# test_plugin RELEASE [PYTEST_ARG...]
test_plugin() {
  local release=$1 tests=tests/integration/plugin
  shift
  build_jar
  case $release in
    3.5) install_pom $tests/pom.xml delta-3.5 ;;
    4.1) install_pom tests/integration/clusters/pom.xml delta ;;
  esac
  # The fixtures of the folders above need servers' clients, which these tests do not.
  with_spark "$release" .venv/bin/pytest --confcutdir "$tests" "$tests" "$@"
}
