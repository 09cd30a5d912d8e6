# The property tests, on many programs and from a new seed.
CHECKS ?= 5000

.PHONY: test-long
test-long:
	go test ./internal/testing/proptest -count=1 -timeout=0 -rapid.seed=0 -rapid.checks=$(CHECKS)
	go test . -count=1 -timeout=0 -run SessionSurvives -rapid.seed=0 -rapid.checks=$(CHECKS)
	go test ./passes -count=1 -timeout=0 -run Networks -networks=$(CHECKS)
