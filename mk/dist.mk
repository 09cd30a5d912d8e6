# Releases. These targets need git, tar, zip, unzip and shasum.
.PHONY: dist test-dist

DIST ?= build/dist
DIST_TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64

# Writes an archive for each target, and their checksums.
dist:
	mk/dist.sh $(DIST) $(DIST_TARGETS)

# Installs from this system's archive and from a git URL, and uses the result outside the checkout.
test-dist:
	mk/test-dist.sh
