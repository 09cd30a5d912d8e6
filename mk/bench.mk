# Tenon beside ONNX Runtime on the CPU: see docs/performance.md. These need Linux, a C compiler, GNU
# time, micromamba and npm. Name a Python, a library or a folder of models that you have, to spare
# the fetching or the exporting.
BENCH_PYTHON ?= build/bench/python/bin/python
ORT_LIBRARY ?= build/bench/libonnxruntime.so
BENCH_MODELS ?= build/bench/models
OPENVINO_LIBRARY ?= build/bench/openvino/lib/libopenvino_c.so
# The folder into which you have put the published models that docs/performance.md lists.
TRAINED_SOURCES ?= build/bench/published
ZOO_MODELS ?= build/bench/zoo
BENCH_TOOLS = bin/tenon build/bench/peer $(ORT_LIBRARY)

.PHONY: bench-cpu bench-memory bench-zoo bench-operators bench-precision bench-bits bench-peer
bench-cpu: bench-peer | $(BENCH_MODELS) $(OPENVINO_LIBRARY)
	$(BENCH_PYTHON) -B bench/trained.py $(TRAINED_SOURCES) build/bench/trained
	$(BENCH_PYTHON) -B bench/cpu.py $(BENCH_TOOLS) $(OPENVINO_LIBRARY) $(BENCH_MODELS) build/bench/trained docs

bench-memory: build | $(BENCH_PYTHON) $(BENCH_MODELS)
	$(BENCH_PYTHON) -B bench/memory.py bin/tenon $(BENCH_MODELS) docs

bench-zoo: bench-peer | $(ZOO_MODELS)
	$(BENCH_PYTHON) -B bench/survey.py $(BENCH_TOOLS) $(ZOO_MODELS)

# ONLY is a regular expression that picks cases by name.
bench-operators: build | $(BENCH_PYTHON)
	$(BENCH_PYTHON) -B bench/operators.py bin/tenon --only '$(ONLY)'

# The tables of docs/precision.md.
VARIANTS ?= f16 dynamic-s8-tensor dynamic-u8-channel qdq-s8-channel qdq-u8-tensor qoperator-u8-tensor
bench-precision: build | $(BENCH_PYTHON) $(BENCH_MODELS)
	for model in $(addprefix $(BENCH_MODELS)/,minilm resnet50 mobilenet_v2); do \
		$(BENCH_PYTHON) -B bench/quantise.py $$model build/bench/variants $(VARIANTS) && \
		$(BENCH_PYTHON) -B bench/precision.py bin/tenon $$model build/bench/variants || exit 1; done

bench-bits: build | $(BENCH_PYTHON) $(BENCH_MODELS)
	for model in $(addprefix $(BENCH_MODELS)/,minilm vit_small distilgpt2); do \
		$(BENCH_PYTHON) -B bench/precision.py bin/tenon $$model || exit 1; done

bench-peer: build | $(BENCH_PYTHON) $(ORT_LIBRARY)
	CGO_ENABLED=1 go build -C bench -o ../build/bench/peer ./peer

$(BENCH_MODELS): | $(BENCH_PYTHON)
	$(BENCH_PYTHON) -B bench/export.py $@.part && mv $@.part $@

$(ZOO_MODELS): | $(BENCH_PYTHON)
	$(BENCH_PYTHON) -B bench/zoo.py $@.part && mv $@.part $@

build/bench/python/bin/python:
	micromamba create --yes --quiet --prefix $(CURDIR)/build/bench/python --file bench/environment.yml
	$@ -m pip install --quiet --no-deps silero-vad==6.2.3 || { rm -r build/bench/python; exit 1; }

# Microsoft's npm package holds its own build of the library.
build/bench/libonnxruntime.so:
	npm install --silent --ignore-scripts --prefix build/bench/npm onnxruntime-node@1.30.0
	cp build/bench/npm/node_modules/onnxruntime-node/bin/*/linux/$$(node -p process.arch)/libonnxruntime.so.1 $@
	rm -r build/bench/npm

build/bench/openvino/lib/libopenvino_c.so:
	micromamba create --yes --quiet --prefix $(CURDIR)/build/bench/openvino --channel conda-forge \
		libopenvino=2026.4 libopenvino-intel-cpu-plugin libopenvino-onnx-frontend
	ln -sf $$(basename $$(ls $@.* | head -1)) $@
