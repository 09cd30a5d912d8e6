# `make build`, `make demo` and `make test` need only Go. Each file in mk/ says what its targets need.
.PHONY: build demo test test-race lint generate bench

build:
	CGO_ENABLED=0 go build -o bin/tenon ./cmd/tenon

demo: build
	cd examples/digits && ../../bin/tenon plan digits.relay --weights weights.npz --dim batch=360
	@echo
	@cd examples/digits && go run .

test:
	go test ./...

# The packages in which goroutines meet. The race detector needs a C compiler.
test-race:
	CGO_ENABLED=1 go test -race . ./vm ./backend ./backend/host ./backend/backendtest ./backend/scoped ./backend/transfer \
		./collective ./packing ./examples/stream

# Needs golangci-lint, ruff and mypy: on the PATH, or in the folder TOOLS, which ends in a slash.
PYTHON_FILES = $(shell git ls-files '*.py')
GO_MODULES = $(dir $(shell git ls-files '*go.mod'))
lint:
	for module in $(GO_MODULES); do (cd $$module && go vet ./... && $(TOOLS)golangci-lint run --allow-serial-runners ./...) || exit 1; done
	$(TOOLS)ruff check $(PYTHON_FILES)
	$(TOOLS)mypy $(PYTHON_FILES)

generate: generate-asm generate-parser
	go generate ./...

bench:
	go test -run '^$$' -bench . -benchmem ./...

include mk/*.mk
