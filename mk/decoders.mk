# Checks and benchmarks of generation: see docs/generation.md. They need what those of mk/bench.mk do.
DECODER_MODELS ?= build/bench/decoders
# More flags for `tenon generate`, such as --device cuda.
DECODER_FLAGS ?=
LANGUAGE_MODELS ?= build/bench/language
# A folder in which node-llama-cpp is installed.
LLAMA_CPP ?= build/bench/llama

.PHONY: check-decoders bench-generate
check-decoders: build | $(BENCH_PYTHON)
	$(BENCH_PYTHON) -B bench/decoders.py bin/tenon $(DECODER_MODELS) $(DECODER_FLAGS)

bench-generate: bench-peer | $(LANGUAGE_MODELS) $(LLAMA_CPP)
	cp bench/llama.mjs $(LLAMA_CPP)/tenon-bench.mjs
	$(BENCH_PYTHON) -B bench/decoding.py $(BENCH_TOOLS) $(LLAMA_CPP)/tenon-bench.mjs $(LANGUAGE_MODELS) docs

# Writing the models takes a newer ONNX Runtime than PyTorch's environment can hold.
$(LANGUAGE_MODELS):
	micromamba create --yes --quiet --prefix $(CURDIR)/build/bench/writer --channel conda-forge \
		python=3.11 numpy onnx=1.22 'onnxruntime=1.26.*=*cpu*' gguf
	build/bench/writer/bin/python -B bench/language.py $@.part && mv $@.part $@

# This build of llama.cpp has kernels for each processor.
$(LLAMA_CPP):
	npm install --silent --ignore-scripts --omit=optional --prefix $@.part node-llama-cpp@3.22.3 @node-llama-cpp/linux-x64@3.22.3
	mv $@.part $@

# Compares sessions with feeding the outputs back by hand: see docs/state.md. SESSION_MODELS lists folders
# that each hold a model.onnx.
.PHONY: test-sessions
test-sessions:
	@test -n '$(SESSION_MODELS)' || { echo 'SESSION_MODELS must list some folders'; exit 2; }
	go test -count=1 -timeout 30m . -run RealSessions -v -models '$(SESSION_MODELS)'
	go test -count=1 -timeout 30m . -run RealSessions -models '$(SESSION_MODELS)' -poison
