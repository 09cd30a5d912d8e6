#!/usr/bin/env bash
# Builds and tests the examples of the commit $1, unchanged, in a module of their own that uses this tree.
set -euo pipefail
cd "$(dirname "$0")/.."
commit=$1
tree=$PWD

if ! git cat-file -e "$commit^{commit}" 2>/dev/null; then
  if [[ $(git rev-parse --is-shallow-repository 2>/dev/null) == false ]]; then
    echo "The history has no commit $commit." >&2
    exit 1
  fi
  echo "Skipped: commit $commit needs the whole history. In a shallow clone, run: git fetch --unshallow"
  exit 0
fi

module=$(go list -m)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git archive "$commit" examples | tar -x -C "$work"
cp go.mod go.sum "$work"
cd "$work"

# The examples' tests import internal helpers, which no release promises. So the module's path is
# within Tenon's, and those imports are pointed at the helpers' folder.
find . -name '*_test.go' -exec perl -pi -e 's{/internal/(onnxtest|testdevice)"}{/internal/testing/$1"}' {} +
go mod edit -module "$module/released" -require "$module@v0.0.0" -replace "$module=$tree"
go build ./...
go test ./...
