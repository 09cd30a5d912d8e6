# Serves a mix of shapes, cancellations and bad inputs, and checks the answers and the memory. Linux only.
SOAK ?= 10m

.PHONY: soak
soak:
	go test . -count=1 -timeout=0 -v -run '^TestSoak$$' -soak=$(SOAK)
