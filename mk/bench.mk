# Tenon beside ONNX Runtime on the CPU. See docs/performance.md for what it needs.
PYTHON ?= python3
BENCH_MODELS ?= build/exported
ORT_LIBRARY ?= $(shell $(PYTHON) -c 'import onnxruntime, pathlib; print(max(pathlib.Path(onnxruntime.__file__).parent.glob("capi/libonnxruntime.[sd0-9]*")))')

.PHONY: bench-cpu
bench-cpu: build
	CGO_ENABLED=1 go build -C bench -o ../build/peer ./peer
	test -d $(BENCH_MODELS) || $(PYTHON) bench/export.py $(BENCH_MODELS)
	$(PYTHON) bench/cpu.py bin/tenon build/peer $(ORT_LIBRARY) $(BENCH_MODELS)
