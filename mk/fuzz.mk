# `make fuzz` runs each fuzzer of the tree in turn: `make fuzz DURATION=30s FUZZ=CSV`. Go saves an
# input that fails under its package's testdata/fuzz, where it becomes a case of `make test`.
DURATION ?= 10m
FUZZ ?= .

.PHONY: fuzz
fuzz:
	for package in $$(go list ./...); do \
		fuzzers=$$(go test $$package -list '$(FUZZ)') || exit 1; \
		for fuzzer in $$(echo "$$fuzzers" | grep '^Fuzz'); do \
			go test $$package -run '^$$' -fuzz "^$$fuzzer$$" -fuzztime $(DURATION) -fuzzminimizetime 100x || exit 1; \
		done; \
	done
