name: leaderboard

# With pull_request_target, this file, the checker and the suite all come from the base branch.
# A pull request gives only its entries, as data. Never install or run anything of it here, and
# keep the job without caches and with a token that only reads.
on:
  pull_request_target:
    paths: ["leaderboard/**"]
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install .
      - name: Take the pull request's entries
        if: github.event_name == 'pull_request_target'
        env:
          SUBMITTED: ${{ github.event.pull_request.head.sha }}
        run: |
          git fetch --no-tags origin "$SUBMITTED"
          # A workflow that the pull request adds could report a check of the same name.
          if ! git diff --quiet "HEAD...$SUBMITTED" -- .github; then
            echo "::error::Change .github/ in a pull request of its own, without entries."
            exit 1
          fi
          # Links arrive as plain files, so that none leads out of the board.
          git -c core.symlinks=false restore --source "$SUBMITTED" -- leaderboard
      - run: vizbench leaderboard check leaderboard
      - run: vizbench leaderboard build leaderboard --out "$RUNNER_TEMP/site"
      - uses: actions/upload-artifact@v4
        with:
          name: site-preview
          path: ${{ runner.temp }}/site
