# ./dev fuzz [SECONDS] [TARGET]: fuzzes each parser, or one, under AddressSanitizer and UBSan.
#
# The targets are the folders of fuzz/inputs. An input that breaks one is left in build/fuzz/found:
# once the fault is mended, move it to that target's folder, where the tests replay it.

fuzz() {
  local seconds=${1:-600} targets=${2:-$(ls fuzz/inputs)} target
  compile release caulk
  install_debs clang-16 libclang-rt-16-dev llvm-16
  [ -f build/fuzz/build.ninja ] ||
    cmake --preset asan -B build/fuzz --log-level=WARNING -DCMAKE_CXX_COMPILER=clang++-16 \
      -DCMAKE_CXX_FLAGS_RELEASE='-O1 -g1 -D_GLIBCXX_ASSERTIONS'
  cmake --build build/fuzz --parallel "${CAULK_JOBS:-$(nproc)}" --target fuzzer
  for target in $targets; do
    if [ ! -d "fuzz/inputs/$target" ]; then
      echo "dev: no fuzz target '$target'; there are:" $(ls fuzz/inputs) >&2
      return 2
    fi
    echo "fuzzing $target for $seconds s"
    mkdir -p "build/fuzz/corpus/$target" build/fuzz/found
    time CAULK_FUZZ_TARGET=$target build/fuzz/fuzzer -max_total_time="$seconds" -max_len=16384 \
      -timeout=30 -malloc_limit_mb=1024 -rss_limit_mb=2560 -verbosity=0 -print_funcs=0 \
      -print_final_stats=1 -artifact_prefix="build/fuzz/found/$target-" \
      "build/fuzz/corpus/$target" "fuzz/inputs/$target"
  done
}

fuzz "$@"
