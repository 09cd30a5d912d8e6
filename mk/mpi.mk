# Tests of the collectives that need more than Go. See docs/collectives.md.

NCCL_HOME ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/tenon-nccl

.PHONY: test-mpi test-nccl

# Needs Open MPI's mpirun. With its headers too, and a C++ compiler, the bindings are checked against them.
test-mpi: export TENON_MPI_HEADERS ?= $(wildcard /usr/lib/*/openmpi/include)
test-mpi:
	TENON_TEST_MPI=1 CGO_ENABLED=0 go test -count=1 -timeout 30m ./collective/mpi

$(NCCL_HOME)/include/nccl.h:
	micromamba create -y -q -p $(NCCL_HOME) -c conda-forge --no-deps 'nccl>=2.23'

# Needs no GPU: NCCL's bindings against its header, and the ring on the stand-in's two devices.
test-nccl: $(NCCL_HOME)/include/nccl.h
	export $$($(MAKE) -s standin-env) && TENON_NCCL=off TENON_NCCL_HEADERS=$(NCCL_HOME)/include:$(CUDA_TARGET)/include \
		CGO_ENABLED=0 go test -count=1 -timeout 30m ./collective/nccl
