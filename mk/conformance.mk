# ONNX's own tests: see docs/onnx.md. This needs micromamba, unless you name a Python that has onnx 1.22.
CONFORMANCE_PYTHON ?= build/conformance/bin/python
# More flags for `tenon run`, such as --device cuda.
CONFORMANCE_FLAGS ?=

.PHONY: conformance
conformance: build | $(filter build/%,$(CONFORMANCE_PYTHON))
	$(CONFORMANCE_PYTHON) -B bench/conformance.py bin/tenon $(CONFORMANCE_FLAGS)

build/conformance/bin/python:
	micromamba create --yes --quiet --prefix $(CURDIR)/build/conformance --channel conda-forge onnx=1.22
