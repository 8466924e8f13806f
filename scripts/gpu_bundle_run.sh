#!/usr/bin/env bash
# usage: run [tests] [bench] [sanitizer]
# Runs those parts (default: all) on this machine's GPU, and ends with a table. The status is 0 if
# what ran passed, 1 after a failure, and 77 if nothing could run. Logs go to $LOGS, or a new folder.
set -uo pipefail
here=$(dirname "$(readlink -f "$0")")
logs=${LOGS:-$(mktemp -d)}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$logs"
for packed in "$here"/gpu_*.gz "$here"/lib/*.gz; do
  gzip -dc "$packed" >"$scratch/$(basename "$packed" .gz)" || exit 1
done
chmod +x "$scratch"/gpu_*
bundled=(env "LD_LIBRARY_PATH=$scratch${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}")
table=""

note() { table+=$(printf '%-28s%s' "$1" "$2")$'\n'; }

# step NAME COMMAND...
step() {
  echo "running $1" >&2
  if "${@:2}" >"$logs/$1.log" 2>&1; then
    note "$1" passed
  else
    note "$1" FAILED
    [[ $1 == bench || $1 == pytorch ]] || tail -n 40 "$logs/$1.log"
  fi
}

run_tests() { step tests "${bundled[@]}" "$scratch/gpu_test"; }

run_bench() {
  step bench "${bundled[@]}" "$scratch/gpu_bench" "$scratch"
  cat "$logs/bench.log"
  if [[ -f $scratch/kmeans.json ]] &&
    python3 -c 'import torch; assert torch.cuda.is_available()' 2>/dev/null; then
    step pytorch python3 "$here/kmeans_torch.py" "$scratch"
    cat "$logs/pytorch.log"
  else
    note pytorch "skipped: it needs the bench's result, and a python3 whose PyTorch sees the GPU"
  fi
}

run_sanitizer() {
  local tool sanitizer filter
  if ! sanitizer=$(PATH=$PATH:/usr/local/cuda/bin command -v compute-sanitizer); then
    note sanitizer "skipped: compute-sanitizer is not installed"
    return
  fi
  for tool in memcheck initcheck racecheck synccheck; do
    # The last two look at shared memory and barriers, which only hand-written kernels use.
    [[ $tool == memcheck || $tool == initcheck ]] && filter='*' || filter='GpuScreen.*:*EdgesOfTiles'
    step "sanitizer-$tool" "${bundled[@]}" "$sanitizer" --tool $tool --error-exitcode 1 \
      "$scratch/gpu_test" --gtest_filter="$filter"
  done
}

[[ $# -gt 0 ]] || set -- tests bench sanitizer
for part in "$@"; do
  [[ $(type -t "run_$part") == function ]] || { sed -n '2s/# //p' "$0" >&2; exit 2; }
done

probe=$("${bundled[@]}" "$scratch/gpu_test" --gtest_filter=GpuDevice.TheBudgetIsKept 2>&1)
for part in "$@"; do
  if [[ $probe == *SKIPPED* ]]; then
    note "$part" "skipped: $(sed -n '/: Skipped$/{n;p}' <<<"$probe")"
  else
    "run_$part"
  fi
done

printf '\n%s' "$table"
[[ $table == *passed* || $table == *FAILED* ]] || exit 77
echo "logs are in $logs"
[[ $table != *FAILED* ]]
