# The README's commands on Linux and macOS, and the tests on Windows. .ci/run has the slow tests.
name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  WANDB_MODE: offline

jobs:
  make:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, torch: cpu } # spares the download of CUDA
          - { os: macos-latest, torch: "" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make TORCH=${{ matrix.torch }}
      - run: make test

  windows:
    runs-on: windows-latest
    timeout-minutes: 30
    steps:
      - run: git config --global core.autocrlf false # keep the files as they are committed
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install --editable ".[dev]"
      - run: python -m pytest -m "not slow"
