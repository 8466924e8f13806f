#!/usr/bin/env bash
# gpu_bundle.sh BUILD_FOLDER BUNDLE_FOLDER: gathers what tests and times a GPU on another machine.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
bundle=$2
most_mebibytes=48

rm -rf "$bundle"
mkdir -p "$bundle/lib"
cp "$1/bin/gpu_test" "$1/bin/gpu_bench" "$root/bench/kmeans_torch.py" "$bundle"
cp "$root/scripts/gpu_bundle_run.sh" "$bundle/run"
strip "$bundle"/gpu_*
# The C and C++ libraries stay behind, as they must match the other machine's driver.
ldd "$bundle"/gpu_* | awk '$2 == "=>" && $1 !~ /^lib(c|m|gcc_s|stdc\+\+)\.so/ { print $3 }' |
  sort -u | xargs cp -L -t "$bundle/lib"
gzip -1 "$bundle"/gpu_* "$bundle"/lib/*

size=$(du -sm "$bundle" | cut -f1)
echo "$bundle has $size MiB: copy it to a machine with a GPU, and start its ./run"
if ((size >= most_mebibytes)); then
  echo "it must stay under $most_mebibytes MiB" >&2
  exit 1
fi
