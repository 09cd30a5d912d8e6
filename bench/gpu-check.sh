#!/bin/sh
# Checks and times Tenon on this machine's GPU, within eight minutes. It needs no settings.
#
# The most telling checks come first. Each has a time limit, and a failure stops no other. The logs go to
# the folder that the argument names, or to "results", and a summary is printed last.
set -u
results=$(mkdir -p "${1:-results}" && cd "${1:-results}" && pwd) || exit 1
cd "$(dirname "$0")" || exit 1
export TENON_CUDA_DRIVER="${TENON_CUDA_DRIVER:-libcuda.so.1}" # The tests skip themselves without it.
export PYTHONDONTWRITEBYTECODE=1 PYTHONWARNINGS=ignore
python=${PYTHON:-python3}
patience=${PATIENCE:-1} # Multiplies every limit, for the stand-in.
deadline=$(($(date +%s) + 470 * patience))
exported=$(mktemp -d)
trap 'rm -rf "$exported"' EXIT
: >"$results/summary"

record() { printf '%-10s %-9s %s\n' "$@" | tee -a "$results/summary"; }

# check NAME SECONDS COMMAND... runs a command, for that long at most, and records how it ended.
check() {
  name=$1 limit=$(($2 * patience)) start=$(date +%s)
  shift 2
  [ $((start + limit)) -le $deadline ] || limit=$((deadline - start))
  if [ $limit -le 0 ]; then
    record "$name" "TOO LATE" "no time was left"
    return
  fi
  timeout --kill-after=2 $limit "$@" >"$results/$name.log" 2>&1
  case $? in
    0) outcome=passed ;;
    124 | 137) outcome="TIMED OUT" ;;
    *) outcome=FAILED ;;
  esac
  [ "$outcome" = passed ] || tail -n 15 "$results/$name.log" | cut -c 1-300
  record "$name" "$outcome" "$(($(date +%s) - start)) s"
}

check devices 15 ./tenon devices
models="resnet50 vit_small minilm" decoder=7b
if grep -q stand-in "$results/devices.log"; then
  models=tiny decoder=tiny
fi

# The models are exported while the kernels are checked, which is before anything is timed.
timeout $((150 * patience)) "$python" bench/batches.py "$exported" $models >"$results/export.log" 2>&1 &
exporter=$!

check models 40 ./cuda.test -test.run 'Match(es)?TheHost'
check selftest 60 ./tenon selftest --device cuda
fast_paths='TensorCores|Library'
check tensor 45 ./cuda.test -test.run "$fast_paths"
check suite 70 ./cuda.test -test.skip "$fast_paths"
sanitizer=$(command -v compute-sanitizer || command -v /usr/local/cuda/bin/compute-sanitizer)
if [ -n "$sanitizer" ]; then
  for tool in memcheck racecheck; do
    check $tool 25 "$sanitizer" --tool $tool --error-exitcode 1 ./cuda.test -test.run 'Match(es)?TheHost|TensorCoresRead|AttentionOnTensorCores'
  done
else
  record sanitizer skipped "there is no compute-sanitizer"
fi

wait $exporter
exported_status=$?
check decoder 50 ./cuda.test -test.run '^$' -test.bench "Decoder/$decoder" -test.benchtime 64x
if [ $exported_status = 0 ]; then
  check eager 70 "$python" bench/gpu.py ./tenon "$exported" --peer eager
  check cores 50 "$python" bench/cores.py ./tenon "$exported"
  check nccl 15 ./nccl.test -test.v # It skips NCCL itself unless that loads: see TENON_NCCL.
  check compile 470 "$python" bench/gpu.py ./tenon "$exported" --peer compile # It gets all the time that is left.
else
  tail -n 5 "$results/export.log"
  record export FAILED "the timings need torch, torchvision, transformers, onnxscript and onnxruntime"
  check nccl 15 ./nccl.test -test.v
fi

echo
cat "$results/devices.log"
for name in decoder eager compile cores; do
  [ ! -f "$results/$name.log" ] || grep -E '^(\||Benchmark|PyTorch|ONNX Runtime)' "$results/$name.log"
done
printf '\nSummary (the logs are in %s):\n' "$results"
cat "$results/summary"
! grep -qE 'FAILED|TIMED OUT|TOO LATE' "$results/summary"
