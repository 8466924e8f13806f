# Sourced by ./dev. `need GROUP...` installs whatever those groups lack.

declare -A debian_packages=(
  [build]="g++ cmake ninja-build ccache libhwy-dev libtbb-dev libopenmpi-dev openmpi-bin libcli11-dev
           libfmt-dev nlohmann-json3-dev librandom123-dev libgtest-dev libgmock-dev librapidcheck-dev
           libboost-context-dev libeigen3-dev libmpfr-dev libxxhash-dev libicu-dev libhts-dev
           libisal-dev libqd-dev libpg-query-dev libre2-dev libhiredis-dev python3-dev python3-venv"
  [data]="dataset-fashion-mnist"
  [blast]="ncbi-blast+ parasail"
  [proteins]="diamond-aligner mmseqs2-examples"
  [genomes]="emboss-test ragout-examples smalt-examples time"
  [reads]="bcftools bwa samtools"
  [aligners]="minimap2 augustus-doc"
  [graphs]="time"
  [sql]="time"
  [texts]="dict-foldoc linux-doc-6.1"
  [ratings]="r-cran-dslabs"
  [tutorial]="emboss-test"
  [lint]="git python3-venv"
  [fuzz]="clang libclang-rt-dev"
  [install]="git"
  [hosts]="iproute2 hostname"
  [workers]="redis-server"
  # Ubuntu has Chromium only as a snap. Without it, the tests that need a browser are skipped.
  [test]="procps redis-server $(grep -qsx ID=debian /etc/os-release && echo chromium fonts-dejavu-core || true)"
)

# The program links the Arrow libraries of this very pyarrow, as pyproject.toml says too, and the
# linters' verdicts change from version to version, so these are pinned.
declare -A python_packages=(
  [build]="pyarrow==27.0.0 nanobind>=3,<4"
  [python]="numpy>=2 scikit-learn>=1.6"
  [data]="numpy>=2"
  [test]="numpy>=2 pandas>=2.2 polars>=1.3 mpi4py>=4.1 pytest>=9 scipy>=1.13 xxhash>=3 networkx>=3
          mpmath>=1.3 duckdb>=1.4 tpchgen-cli>=2 pytest-xdist>=3"
  [sql]="duckdb-cli>=1.4 tpchgen-cli>=2"
  [lint]="clang-format==23.1.5 clang-tidy==23.1.7 ruff==0.17.8 mypy==2.5.0"
  [genomes]="numpy>=2 scipy>=1.13"
  [graphs]="numpy>=2 scipy>=1.13 networkit>=11"
  [texts]="numpy>=2 scipy>=1.13 tomotopy implicit threadpoolctl"
  [maps]="scipy>=1.13 ugtm"
  [bench]="faiss-cpu scikit-learn-intelex;platform_machine=='x86_64' plspm"
)

install_debian_packages() {
  local package missing=() sudo=()
  if ! command -v dpkg-query >/dev/null; then
    echo "dev: this isn't Debian or Ubuntu, so install the likes of these yourself: $*" >&2
    return
  fi
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  [[ ${#missing[@]} -gt 0 ]] || return 0
  [[ $EUID == 0 ]] || sudo=(sudo)
  echo "dev: installing with ${sudo[*]:+sudo }apt-get: ${missing[*]}" >&2
  # One unreachable source shouldn't stop an install that doesn't need it.
  "${sudo[@]}" apt-get update -qq || true
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

install_python_packages() {
  local package missing=() record=.venv/installed-by-dev
  [[ -x .venv/bin/pip ]] || python3 -m venv .venv
  for package in "$@"; do
    grep -qsxF "$package" $record || missing+=("$package")
  done
  [[ ${#missing[@]} -gt 0 ]] || return 0
  echo "dev: installing into .venv: ${missing[*]}" >&2
  .venv/bin/python -m pip install --quiet --disable-pip-version-check "${missing[@]}"
  printf '%s\n' "${missing[@]}" >>$record
}

need() {
  local group debian="" python=""
  for group in "$@"; do
    debian+=" ${debian_packages[$group]:-}"
    python+=" ${python_packages[$group]:-}"
  done
  # Unquoted: each word is a package.
  install_debian_packages $debian
  install_python_packages $python
}

# Debian has none.
need_s3_server() {
  [[ ! -x build/minio/bin/minio ]] || return 0
  if command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$PWD/build/minio" --channel conda-forge minio-server
  else
    echo "dev: without micromamba to install MinIO, the tests of object stores are skipped" >&2
  fi
}

# Lets checkouts in different folders share one compiler cache.
export CCACHE_BASEDIR=$PWD
# One CUDA target compiles fastest, and the driver makes it fit any later card.
export CUDAARCHS=${CUDAARCHS:-80}
