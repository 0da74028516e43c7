# Installs the servers of tests/integration under $CAULK_CACHE/servers. Needs tools/install.sh.

SERVERS=$CAULK_CACHE/servers
AZURITE_VERSION=3

# require PROGRAM PURPOSE ADVICE
require() {
  command -v "$1" >/dev/null && return
  echo "dev: $1 is needed to install $2. $3" >&2
  return 1
}

install_minio() {
  [ -x "$SERVERS/minio/bin/minio" ] && return
  require micromamba MinIO "See https://mamba.readthedocs.io for how to get it."
  micromamba create --quiet --yes --prefix "$SERVERS/minio" --channel conda-forge minio-server
}

install_mysql() {
  install_debs mariadb-client-core mariadb-server-core
  [ -x "$SERVERS/mysql/bin/mysqld" ] && return
  require micromamba MySQL "See https://mamba.readthedocs.io for how to get it."
  micromamba create --quiet --yes --prefix "$SERVERS/mysql" --channel conda-forge mysql-server
}

install_hive() {
  install_debs krb5-admin-server krb5-kdc
  install_pom tests/integration/servers/hive/pom.xml hive
  [ -d "$SERVERS/hive/scripts" ] && return
  mkdir -p "$SERVERS/hive"
  tar -xzf "$CAULK_CACHE"/jars/hive/*.tar.gz -C "$SERVERS/hive" --strip-components=1
}

install_nessie() {
  install_pom tests/integration/servers/nessie/pom.xml nessie
  [ -x "$SERVERS/java21/bin/java" ] && return
  require micromamba "Java 21" "See https://mamba.readthedocs.io for how to get it."
  micromamba create --quiet --yes --prefix "$SERVERS/java21" --channel conda-forge openjdk=21
}

install_seaweedfs() {
  [ -x "$SERVERS/seaweedfs/bin/weed" ] && return
  require micromamba SeaweedFS "See https://mamba.readthedocs.io for how to get it."
  micromamba create --quiet --yes --prefix "$SERVERS/seaweedfs" --channel conda-forge seaweedfs=4.18
}

install_hdfs() { install_pom tests/integration/servers/hdfs/pom.xml hdfs; }

install_azurite() {
  [ -x "$SERVERS/azurite/node_modules/.bin/azurite-blob" ] && return
  command -v npm >/dev/null || install_debs npm
  npm install --silent --no-audit --no-fund --prefix "$SERVERS/azurite" "azurite@$AZURITE_VERSION"
}

install_servers() {
  local file
  mkdir -p "$SERVERS"
  while read -r file; do
    install_requirements "$file"
  done < <(find tests/integration -name 'requirements*.txt' | sort)
  compgen -G '/usr/lib/postgresql/*/bin/postgres' >/dev/null || install_debs postgresql
  install_debs chromium openssl strace
  install_pom tests/integration/servers/pom.xml rest
  install_pom tests/integration/clusters/pom.xml delta
  install_minio
  install_mysql
  install_hive
  install_nessie
  install_seaweedfs
  install_hdfs
  install_azurite
}
