#!/usr/bin/env bash
# Compiles the model test if it has changed, and runs it. ./dev model installs what it needs.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
repo=${here%/tests/model}
source "$repo/tools/install.sh"
jars=$CAULK_CACHE/jars/model
classes=$repo/build/model/$(cat "$here"/*.java "$here/pom.xml" | sha256sum | cut -c 1-16)

if [ ! -d "$classes" ]; then
  mkdir -p "$classes.$$"
  javac -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -proc:none -cp "$jars/*" -d "$classes.$$" \
    "$here"/*.java
  # Parquet has Hadoop parse this file for every file that it writes. An empty one is far cheaper.
  echo '<configuration/>' >"$classes.$$/core-default.xml"
  mv -T "$classes.$$" "$classes"
fi

scratch=${TMPDIR:-/tmp}
[ -n "${TMPDIR:-}" ] || [ ! -w /dev/shm ] || scratch=/dev/shm
export CAULK_PROGRAM=${CAULK_PROGRAM:-$repo/.venv/bin/caulk} AWS_EC2_METADATA_DISABLED=true
exec java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xms256m -Xmx1g -Djava.io.tmpdir="$scratch" \
  -Dorg.sqlite.tmpdir="$classes" -Diceberg.scan.plan-in-worker-pool=false \
  -cp "$classes:$jars/*" ModelTest "$@"
