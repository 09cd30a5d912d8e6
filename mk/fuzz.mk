# `make fuzz` runs each fuzzer of the tree in turn: `make fuzz DURATION=30s FUZZ=CSV`. Go saves an
# input that fails under its package's testdata/fuzz, where it becomes a case of `make test`.
DURATION ?= 10m
FUZZ ?= .

.PHONY: fuzz
fuzz:
	for found in $$(grep -rHo --include='*_test.go' '^func Fuzz[A-Za-z0-9_]*' . | sed 's/func //' | grep -E ':.*($(FUZZ))'); do \
		go test $$(dirname $${found%:*})/ -run '^$$' -fuzz "^$${found#*:}$$" -fuzztime $(DURATION) -fuzzminimizetime 100x || exit 1; \
	done
