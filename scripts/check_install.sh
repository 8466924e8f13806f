#!/usr/bin/env bash
# check_install.sh [wheel] [git] [cmake]: installs Whorl in those ways (default: all), away from the
# checkout, deletes what it was built from, and clusters Fashion-MNIST with each installation.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$work/source PIP_DISABLE_PIP_VERSION_CHECK=1

"$root/.venv/bin/python" "$root/scripts/fashion_mnist.py" save fashion.npy
"$root/build/release/bin/whorl" kmeans fashion.npy -k 10 -q -o expected.csv --model expected.whorl

# Uncommitted work is part of the copy.
copy_source() {
  mkdir source
  (cd "$root" && git ls-files -z --cached --others --exclude-standard |
    tar --null --ignore-failed-read -T - -c) | tar -x -C source
}

# try_command PROGRAM
try_command() {
  "$1" kmeans fashion.npy -k 10 -q -o found.csv
  cmp expected.csv found.csv
  "$root/tests/support/launch" 2 "$1" predict expected.whorl fashion.npy -q -o predicted.csv
  cmp expected.csv predicted.csv
  if ldd "${2:-$1}" | grep -F "$root"; then
    echo "$1 uses the checkout" >&2
    exit 1
  fi
  rm found.csv predicted.csv
}

try_environment() {
  rm -rf source
  try_command venv/bin/whorl venv/lib/*/site-packages/whorl/_core.*.so
  venv/bin/python -c 'import whorl; whorl.KMeans(10).fit("fashion.npy").save("found.whorl")'
  cmp expected.whorl found.whorl
  rm -r venv found.whorl
}

# With the compiler, folders and flags of the checkout's build, ccache has nearly every object already.
# check_git builds in isolation, as users do.
check_wheel() {
  python3 -m venv source/.venv
  sed -n '/^requires = /p' source/pyproject.toml | grep -o '"[^"]*"' |
    xargs source/.venv/bin/pip install --quiet
  CXX=${CXX:-c++} source/.venv/bin/pip wheel --quiet --no-deps --no-build-isolation \
    --wheel-dir wheels ./source \
    --config-settings build-dir=build/release \
    --config-settings cmake.define.CMAKE_CUDA_FLAGS=--Werror=all-warnings
  python3 -m venv venv
  venv/bin/pip install --quiet wheels/whorl-*.whl
  try_environment
}

check_git() {
  git -C source init --quiet
  git -C source add --all
  git -C source -c user.name=check -c user.email=check@localhost commit --quiet --message=Copy
  python3 -m venv venv
  venv/bin/pip install --quiet "git+file://$work/source"
  try_environment
}

check_cmake() {
  cmake --install "$root/build/release" --prefix prefix >/dev/null
  mv source/examples examples
  rm -rf source
  mv prefix moved
  if grep -rF "$root" moved/lib*/cmake; then
    echo "the CMake package names the checkout" >&2
    exit 1
  fi
  try_command moved/bin/whorl
  cmake -S examples -B examples/build -G Ninja -DCMAKE_PREFIX_PATH="$work/moved" >/dev/null
  cmake --build examples/build
  examples/build/cluster_table fashion.npy 10 found.whorl
  cmp expected.whorl found.whorl
  rm found.whorl
}

[[ $# -gt 0 ]] || set -- wheel git cmake
for way in "$@"; do
  echo "check-install: trying $way"
  copy_source
  "check_$way"
done
echo "check-install: passed $*"
