name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: PYTHON=python3 .ci/run
      - name: Results against the base
        if: ${{ !cancelled() }}
        env:
          BASE: ${{ github.event.pull_request.base.sha || github.event.before }}
        run: |
          git cat-file -e "$BASE^{commit}" || BASE=HEAD
          PATH="$PWD/.venv/bin:$PATH" sh tools/summarise_changes.sh "$BASE" >> "$GITHUB_STEP_SUMMARY"
