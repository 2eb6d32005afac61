name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  tests:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          # 3.8 is for the controllers. The last one is the default.
          python-version: |
            3.8
            ${{ matrix.python }}
      - run: .ci/run
        env:
          PMBGNP_REQUIRE_BROWSER: "1"  # the runner has Chrome and its driver

  webots:
    runs-on: ubuntu-latest
    container: cyberbotics/webots:R2025a-ubuntu22.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        tests:
          - not each_robot
          - each_robot and e-puck
          - each_robot and thymio2
          - each_robot and pioneer3dx
          - each_robot and khepera
    env:
      PMBGNP_REQUIRE_WEBOTS: "1"
    steps:
      - uses: actions/checkout@v4
      # The image's Python is 3.10, which is enough for the controller but not for the package.
      - uses: astral-sh/setup-uv@v6
      - run: >-
          uv run --python 3.12 --extra dev
          pytest -n0 tests/pmbgnp/webots/test_real_webots.py -k "${{ matrix.tests }}"
