name: opgen

on:
  pull_request:
  push:
    branches: [main, master]

permissions:
  contents: read

env:
  OPGEN_REQUIREMENT: "."

jobs:
  render:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install "$OPGEN_REQUIREMENT"
      - run: opgen render --check
      - name: Summarise the change
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: opgen diff --base "$BASE" >> "$GITHUB_STEP_SUMMARY"

  test:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 1
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install "$OPGEN_REQUIREMENT"

      - uses: actions/cache@v4
        with:
          path: ~/.cache/opgen
          key: opgen-${{ matrix.shard }}-${{ github.sha }}
          restore-keys: opgen-${{ matrix.shard }}-
      - run: opgen test --soc all --shard ${{ matrix.shard }}/${{ strategy.job-total }} --jobs
