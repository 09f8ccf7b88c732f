name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        python: ["3.11", "3.15"]
    container: python:${{ matrix.python }}-bookworm # Debian, for its chromium package.
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run
