name: wheel

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 60
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates git
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: ./dev wheel
      - name: Try the archive
        run: |
          tar -xzf dist/*.tar.gz -C "$RUNNER_TEMP" --strip-components=1
          "$RUNNER_TEMP/bin/caulk" --version
      - uses: actions/upload-artifact@v4
        with:
          name: caulk
          path: dist/
          if-no-files-found: error
