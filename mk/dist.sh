#!/usr/bin/env bash
# Usage: dist.sh FOLDER OS/ARCH...
# Writes an archive of the command for each target into the folder, with SHA256SUMS.
set -euo pipefail
mkdir -p "$1"
out=$(cd "$1" && pwd)
shift
cd "$(dirname "$0")/.."
version=$(git describe --tags --always --dirty)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

archives=()
for target; do
  export CGO_ENABLED=0 GOOS=${target%/*} GOARCH=${target#*/}
  name=tenon-$version-$GOOS-$GOARCH
  folder=$stage/$name
  go build -trimpath -ldflags "-s -X github.com/tenon/tenon/cli.release=$version" -o "$folder/" ./cmd/tenon
  git ls-files LICENSE README.md docs examples | tar -cf - -T - | tar -xf - -C "$folder"

  # The licences of what is linked in go with it.
  { echo "Go $(go env GOROOT)"; go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/tenon; } |
    sort -u | while read -r module source; do
    printf '==== %s\n\n%s\n\n' "$module" "$(cat "$source"/LICENSE*)"
  done >"$folder/THIRD_PARTY_LICENSES"

  if [[ $GOOS == windows ]]; then
    archive=$name.zip
    (cd "$stage" && zip -qr "$archive" "$name")
  else
    archive=$name.tar.gz
    tar -czf "$stage/$archive" -C "$stage" "$name"
  fi
  mv "$stage/$archive" "$out/"
  archives+=("$archive")
done
cd "$out"
shasum -a 256 "${archives[@]}" | tee SHA256SUMS
