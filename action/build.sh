#!/usr/bin/env bash
# Builds the action's own checkout into $RUNNER_TEMP/taintlint, unless the cache has put it there.
# With the argument `key`, only names that cache.
set -euo pipefail
cd "$GITHUB_ACTION_PATH"

if [[ ${1:-} == key ]]; then
  # hashFiles() cannot see outside the workspace, where an action is checked out.
  key=$(find Cargo.toml Cargo.lock src rules -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
  echo "key=$key" >>"$GITHUB_OUTPUT"
elif [[ ! -x $RUNNER_TEMP/taintlint/bin/taintlint ]]; then
  cargo install --locked --path . --root "$RUNNER_TEMP/taintlint" --target-dir "${CARGO_TARGET_DIR:-$RUNNER_TEMP/taintlint-build}"
fi
