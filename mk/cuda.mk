# Tests of the CUDA back end. See docs/cuda.md.

CUDA_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/tenon-cuda
CUDA_TOOLKIT := $(CUDA_TOOLS)/toolkit
CUDA_TARGET := $(CUDA_TOOLKIT)/targets/$(if $(filter aarch64,$(shell uname -m)),sbsa,x86_64)-linux
STANDIN_SOURCES := $(wildcard backend/cuda/internal/standin/*)
STANDIN := $(abspath build/standin/libstandin.so)
STANDIN_ENV := TENON_CUDA_DRIVER=$(STANDIN) TENON_CUDA_NVRTC=$(STANDIN) TENON_CUDA_BLAS=$(STANDIN) \
	TENON_CUDA_BLASLT=$(STANDIN) TENON_CUDA_CACHE=$(CUDA_TOOLS)/kernels

.PHONY: test-cuda standin-env gpu-bundle gpu-check rehearse-gpu-check

# NVRTC, and the headers of the driver and of cuBLAS. None of them needs a GPU.
$(CUDA_TOOLKIT)/.installed:
	micromamba create -y -q -p $(CUDA_TOOLKIT) -c conda-forge cuda-version=13.0 cuda-nvrtc-dev cuda-cudart-dev
	micromamba install -y -q -p $(CUDA_TOOLKIT) -c conda-forge --no-deps 'libcublas-dev=13.1.0' 'cuda-crt-dev_linux-*=13.0'
	touch $@

$(CUDA_TOOLKIT)/bin/nvdisasm: | $(CUDA_TOOLKIT)/.installed
	micromamba install -y -q -p $(CUDA_TOOLKIT) -c conda-forge --no-deps 'cuda-nvdisasm=13.0'

$(STANDIN): $(STANDIN_SOURCES) | $(CUDA_TOOLKIT)/.installed
	mkdir -p $(@D)
	$(CXX) -std=c++20 -O1 -Wall -shared -fPIC -isystem $(CUDA_TARGET)/include $(filter %.cpp,$^) -o $@ \
		-DSTANDIN_CXX='"$(CXX)"' -DSTANDIN_HEADER='"$(abspath $(filter %/device.h,$^))"' \
		-DSTANDIN_BUILD=$$(cat $(filter %.h %/nvrtc.cpp,$^) | cksum | cut -d' ' -f1)

# To run anything on the stand-in: env $(make -s standin-env) tenon run --device cuda ...
standin-env: $(STANDIN)
	@echo $(STANDIN_ENV)

# The race detector makes a sync.Pool drop what it is given, and purego's calls use one.
test-cuda: export TENON_CUDA_HEADERS = $(CUDA_TARGET)/include
test-cuda: export TENON_STANDIN_NVRTC = $(CUDA_TARGET)/lib/libnvrtc.so.13
test-cuda: export TENON_CUDA_NVDISASM = $(CUDA_TOOLKIT)/bin/nvdisasm
test-cuda: $(STANDIN) $(CUDA_TOOLKIT)/bin/nvdisasm
	TENON_CUDA_NVRTC=$$TENON_STANDIN_NVRTC go test ./backend/cuda/internal/...
	$(STANDIN_ENV) CGO_ENABLED=0 go test -count=1 -timeout 30m ./backend/cuda
	$(STANDIN_ENV) TENON_TEST_DEVICE=cuda go test -count=1 -timeout 30m -short . ./vm ./examples/...
	$(STANDIN_ENV) CGO_ENABLED=1 go test -count=1 -race -short -skip 'NoHeapAllocation|TestDevice/NoHeapAllocation' ./backend/cuda

# One archive that checks a GPU on a machine without Go: unpack it there, and run gpu-check/gpu-check.sh.
GPU_BUNDLE = build/gpu-check
gpu-bundle:
	rm -rf $(GPU_BUNDLE)
	mkdir -p $(GPU_BUNDLE)/bench
	CGO_ENABLED=0 GOOS=linux go build -ldflags=-s -o $(GPU_BUNDLE)/tenon ./cmd/tenon
	CGO_ENABLED=0 GOOS=linux go test -c -ldflags=-s -o $(GPU_BUNDLE)/cuda.test ./backend/cuda
	CGO_ENABLED=0 GOOS=linux go test -c -ldflags=-s -o $(GPU_BUNDLE)/nccl.test ./collective/nccl
	cp -R backend/cuda/testdata bench/gpu-check.sh $(GPU_BUNDLE)
	cp $(addprefix bench/,export.py batches.py gpu.py cores.py) $(GPU_BUNDLE)/bench
	tar -cJf $(GPU_BUNDLE).tar.xz -C $(dir $(GPU_BUNDLE)) $(notdir $(GPU_BUNDLE))
	@ls -l $(GPU_BUNDLE).tar.xz
	@test $$(wc -c <$(GPU_BUNDLE).tar.xz) -lt $$((20 << 20)) || { echo "The archive is over 20 MiB."; exit 1; }

gpu-check: gpu-bundle
	$(GPU_BUNDLE)/gpu-check.sh build/gpu-results

# Runs the bundle's script on the stand-in, with tiny models. PYTHON may name the one that has PyTorch.
rehearse-gpu-check: gpu-bundle $(STANDIN)
	$(STANDIN_ENV) PATIENCE=10 $(GPU_BUNDLE)/gpu-check.sh build/gpu-results
