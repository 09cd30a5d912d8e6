# Other processors and systems than this one.
.PHONY: cross test-arm64 test-wasm

cross:
	for target in linux/arm64 darwin/arm64 windows/amd64 wasip1/wasm; do \
		CGO_ENABLED=0 GOOS=$${target%/*} GOARCH=$${target#*/} go build ./... || exit 1; done

# The NEON kernels, and whole programs on them. Needs Debian's qemu-user and libc6-arm64-cross.
test-arm64: export QEMU_LD_PREFIX ?= /usr/aarch64-linux-gnu
test-arm64:
	CGO_ENABLED=0 GOOS=linux GOARCH=arm64 go test -exec qemu-aarch64 ./backend/host/... ./ops ./examples/digits ./examples/classify

# Whole programs in WebAssembly. Needs Node.js.
test-wasm:
	GOOS=js GOARCH=wasm go test -exec "$$(go env GOROOT)/lib/wasm/go_js_wasm_exec" ./examples/digits ./examples/classify ./examples/generate
	GOOS=js GOARCH=wasm go test -exec "$$(go env GOROOT)/lib/wasm/go_js_wasm_exec" . -run '^Example'
