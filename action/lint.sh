#!/usr/bin/env bash
# The action's lint step: annotations, a job summary, outputs, and taintlint's own exit code.
set -euo pipefail

taintlint=${INPUT_BINARY:-$RUNNER_TEMP/taintlint/bin/taintlint}
reports=$(mktemp -d "$RUNNER_TEMP/taintlint-reports.XXXXXX")

has_merge_base() {
  git merge-base --end-of-options "$1" HEAD >/dev/null 2>&1
}

# Fetches the refspec $2, with more history each time, until the merge base with $1 is in the clone.
fetch_base() {
  local depth head
  head=$(git rev-parse HEAD)
  for depth in --deepen=20 --deepen=500 --unshallow; do
    has_merge_base "$1" && return
    [[ $(git rev-parse --is-shallow-repository) == true ]] || depth=--quiet
    # The commit under test is named too, since a pull request's merge commit is on no branch.
    git fetch --quiet --no-tags "$depth" -- origin "$2" "$head" 2>/dev/null ||
      git fetch --quiet --no-tags "$depth" -- origin "$2" 2>/dev/null ||
      git fetch --quiet --no-tags "$depth" -- origin "$head" 2>/dev/null || return 0
  done
}

since=${INPUT_SINCE:-${GITHUB_BASE_REF:+origin/$GITHUB_BASE_REF}}
# A push that creates a branch reports all zeros as the commit before it.
[[ $since == none || $since =~ ^0+$ ]] && since=
if [[ -n $since ]] && git rev-parse --verify --quiet HEAD >/dev/null; then
  branch=${since#origin/}
  if [[ $since =~ ^[0-9a-f]{40,64}$ ]]; then
    fetch_base "$since" "$since"
  elif ! has_merge_base "$since"; then
    fetch_base "origin/$branch" "+$branch:refs/remotes/origin/$branch"
    has_merge_base "$since" || ! has_merge_base "origin/$branch" || since=origin/$branch
  fi
fi

inputs=()
[[ -z ${INPUT_CONFIG:-} ]] || inputs+=("--config=$INPUT_CONFIG")
while IFS= read -r line; do
  [[ -z $line ]] || inputs+=("--nodes=$line")
done <<<"${INPUT_NODES:-}"
inputs+=(--)
while IFS= read -r line; do
  [[ -z $line ]] || inputs+=("$line")
done <<<"${INPUT_PATH:-.}"

options=(--format=github "--fail-on=${INPUT_FAIL_ON:-error}" "--output=markdown=$reports/summary.md" "--output=json=$reports/report.json")
[[ -z $since ]] || options+=("--since=$since")
[[ -z ${INPUT_SARIF_FILE:-} ]] || options+=("--output=sarif=$INPUT_SARIF_FILE")

status=0
"$taintlint" "${options[@]}" "${inputs[@]}" 2>"$reports/errors" || status=$?

if ((status > 1)); then
  # The message may quote the repository, so the runner must not read commands in it.
  token=$(basename "$reports")$RANDOM$RANDOM
  echo "::stop-commands::$token"
  cat "$reports/errors"
  echo "::$token::"
  echo "::error title=taintlint::taintlint could not run; the lines above say why"
  exit "$status"
fi

if [[ ${INPUT_MATRIX:-} == true ]]; then
  "$taintlint" matrix --format=markdown "${inputs[@]}" >"$reports/matrix.md"
  # GitHub drops a summary of more than 1 MiB whole.
  if (($(cat "$reports/summary.md" "$reports/matrix.md" | wc -c) < 1000000)); then
    printf '\n%s\n' "$(cat "$reports/matrix.md")" >>"$reports/summary.md"
  else
    printf '\nThe matrix is too large for a job summary.\n' >>"$reports/summary.md"
  fi
fi
cat "$reports/summary.md" >>"$GITHUB_STEP_SUMMARY"
sed -nE '/^  "summary": /,$ s/^    "(errors|warnings|notes|undecided|skipped)": ([0-9]+).*/\1=\2/p' "$reports/report.json" >>"$GITHUB_OUTPUT"
exit "$status"
