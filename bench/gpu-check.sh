#!/bin/sh
# Checks Tenon on this machine's GPU. Arguments go to the benchmark: see bench/gpu.py.
set -eu
cd "$(dirname "$0")"
export TENON_CUDA_DRIVER="${TENON_CUDA_DRIVER:-libcuda.so.1}"
PYTHON="${PYTHON:-python3}"
EXPORTS="${EXPORTS:-exported}"

./tenon devices
./tenon selftest --device cuda
./cuda.test -models models
./nccl.test -test.v -test.timeout 150s # It skips NCCL itself unless that loads: see TENON_NCCL.
if "$PYTHON" -c 'import onnxruntime, onnxscript, torch, torchvision, transformers'; then
  "$PYTHON" bench/gpu.py ./tenon "$EXPORTS" "$@"
  ./cuda.test -test.run TestExportedModels -models "$EXPORTS" # Their results again, replayed as graphs.
else
  echo "The benchmark was not run: it needs onnxruntime, onnxscript, torch, torchvision and transformers."
fi
