# Exports of scikit-learn, XGBoost and LightGBM: see docs/tables.md. This needs micromamba, unless you name a Python.
TABLES_PYTHON ?= build/tables/bin/python
# More flags for bench/tabular.py, such as --only SVC or --device cuda.
TABLES_FLAGS ?=

.PHONY: test-tables
test-tables: build | $(filter build/%,$(TABLES_PYTHON))
	$(TABLES_PYTHON) -B bench/tabular.py bin/tenon $(TABLES_FLAGS)

build/tables/bin/python:
	micromamba create --yes --quiet --prefix $(CURDIR)/build/tables --channel conda-forge \
		onnx=1.22 'onnxruntime=1.26.*=*cpu*' scikit-learn skl2onnx onnxmltools 'xgboost=*=cpu*' lightgbm
