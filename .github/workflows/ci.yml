name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      PLNT_TEST_EDITOR: desktop
    steps:
      - name: Keep line endings as they are committed
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - name: Get micromamba, for code-server and ruff
        if: runner.os != 'Windows'
        uses: mamba-org/setup-micromamba@v2

      - name: Set up the sandbox
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Lint and check types
        if: runner.os == 'Linux'
        run: npm run lint && npm run typecheck
      - name: Test, with no skips
        if: runner.os == 'Linux'
        run: xvfb-run -a npm test
        env:
          PLNT_TEST_NO_SKIPS: '1'
      - name: Test
        if: runner.os != 'Linux'
        run: npm test

      - run: npm run package
      # A package made on Windows would lose the executable bit of the other platforms' ripgrep.
      - uses: actions/upload-artifact@v4
        if: runner.os == 'Linux'
        with:
          name: vsix
          path: '*.vsix'
