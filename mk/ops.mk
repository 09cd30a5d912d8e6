.PHONY: test-ops-cuda

# Runs every operator's cases on the CUDA stand-in. It compiles some hundreds of kernels, once.
test-ops-cuda:
	env $$($(MAKE) -s standin-env) TENON_TEST_DEVICE=cuda go test -count=1 -timeout 60m ./ops -run TestCasesOnADevice
