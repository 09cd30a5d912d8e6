#!/usr/bin/env bash
# Gets Tenon in each way that a user can, outside the checkout, and has it read handwritten digits.
set -euo pipefail
cd "$(dirname "$0")/.."
module=$(go list -m)
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
trap 'echo "$0: line $LINENO failed" >&2' ERR

mk/dist.sh "$work" "$(go env GOOS)/$(go env GOARCH)"
mkdir "$work/repository"
git ls-files | tar -cf - -T - | tar -xf - -C "$work/repository"
cd "$work"

# reads_digits COMMAND VERSION
reads_digits() {
  [[ $("$1" --version) == "tenon version $2" ]]
  "$1" compile "$digits/digits.relay" --weights "$digits/weights.npz" --output digits.tenon
  "$1" run digits.tenon --input images=images.npy | tee summary
  grep -q '^digit .*(360), int32.*\[7 6 3 7 ' summary
  rm digits.tenon
}

echo "== From the archive"
shasum -c SHA256SUMS
tar -xzf tenon-*.tar.gz
unpacked=$(echo "$work"/tenon-*/)
digits=$unpacked/examples/digits
unzip -q "$digits/test.npz" images.npy
reads_digits "$unpacked/tenon" "$(git -C "$OLDPWD" describe --tags --always --dirty)"

echo "== From a git URL"
git -C repository init -q
git -C repository add -A
git -C repository -c user.name=test -c user.email=test@example.com commit -qm "Test a release"
git -C repository tag v0.0.1
# The module's address leads to that repository, and its false version to a cache that is thrown away.
export GIT_ALLOW_PROTOCOL=file GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=url.file://$work/repository.insteadOf GIT_CONFIG_VALUE_0=https://$module
GOPROXY=file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)
export GOPROXY GOPRIVATE=$module GOSUMDB=off GOMODCACHE=$work/modules GOBIN=$work/bin GOFLAGS=-trimpath CGO_ENABLED=0
go install "$module/cmd/tenon@v0.0.1"
reads_digits bin/tenon v0.0.1

echo "== From another module"
cp -R "$digits" user
cd user
rm ./*_test.go
go mod init example.com/user
go get "$module@v0.0.1"
go run . | grep -E '^3[45][0-9] of 360 are right'
