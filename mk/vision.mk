# Package vision beside the image processors of transformers: see docs/vision.md. It uses the Python of bench.mk.
.PHONY: test-vision
test-vision: build | $(BENCH_PYTHON)
	$(BENCH_PYTHON) -B bench/vision.py bin/tenon
