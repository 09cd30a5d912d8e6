# Generation from exported and quantised decoders, against ONNX Runtime: see docs/state.md. This needs the
# Python of mk/bench.mk.
DECODER_MODELS ?= build/bench/decoders
# More flags for `tenon generate`, such as --device cuda.
DECODER_FLAGS ?=

.PHONY: check-decoders
check-decoders: build | $(BENCH_PYTHON)
	$(BENCH_PYTHON) -B bench/decoders.py bin/tenon $(DECODER_MODELS) $(DECODER_FLAGS)
