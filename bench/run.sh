# ./dev bench [ARG...]: the table benchmarks of docs/performance.md. Try --help.
# ./dev bench remote [ARG...]: a check on S3. Try --help.
# ./dev bench audit [ARG...]: audits of a fleet, locally and on S3. Try --help.
# ./dev bench checkpoint: blocks and seals.
# ./dev bench spark|dask [GIGABYTES [TURNS]]: a checkpoint beside the engine's own.
# ./dev bench plugin [SPARK [ARG...]]: the Spark plugin's cost, on 4.1 unless told. Try 4.1 --help.
# ./dev bench wheel: a table of ten files, with the archive's program and the wheel's command.

install_debs time
case ${1:-} in
  checkpoint)
    compile release checkpoint_bench
    build/release/checkpoint_bench "${@:2}"
    ;;
  spark | dask)
    install_requirements tests/integration/clusters/requirements.txt
    compile release caulk_python
    .venv/bin/python bench/checkpoint/engines.py "$@"
    ;;
  plugin)
    build_jar
    with_spark "${2:-4.1}" .venv/bin/python bench/checkpoint/plugin.py "${@:3}"
    ;;
  audit)
    source tools/install_servers.sh
    install_jars
    install_requirements tests/integration/requirements.txt
    install_minio
    PYTHONPATH=tests .venv/bin/python -m bench.audit "${@:2}"
    ;;
  wheel)
    ./dev wheel 3.12
    home=$PWD/build/bench/wheel
    rm -rf "$home"
    "$WHEEL/python-3.12/bin/python" -m venv "$home/venv"
    "$home/venv/bin/pip" install --quiet --no-index dist/caulk-*-abi3-*.whl
    tar -xzf dist/caulk-*.tar.gz -C "$home" --strip-components=1
    for program in "$PWD/build/release/caulk" "$home/bin/caulk" "$home/venv/bin/caulk"; do
      echo "$program"
      CAULK_PROGRAM=$program ./dev bench ten-files --runs 51
    done
    ;;
  remote)
    source tools/install_servers.sh
    install_requirements tests/integration/requirements.txt
    install_minio
    compile release s3_floor
    PYTHONPATH=tests .venv/bin/python -m bench.remote "${@:2}"
    ;;
  *)
    install_jars
    install_requirements bench/requirements.txt
    compile release floor libparquet_footers
    .venv/bin/python -m bench "$@"
    ;;
esac
