# shellcheck shell=bash
# The tools that CI and the benchmarks take from outside apt's installed packages, kept in a cache folder.
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/setup.sh"

cache=${XDG_CACHE_HOME:-$HOME/.cache}/gpuscope-ci

# Sets $conda to an environment with NVIDIA's header and Python binding, a peer, and Python's linter.
need_conda_tools() {
  local packages=(python=3.12 cuda-nvml-dev=13.2.51 nvidia-ml-py=13.595.45 gpustat=1.1.1 ruff)
  conda=$cache/conda-$(sha256sum <<<"${packages[*]}" | cut -c1-12)
  [ ! -e "$conda/.complete" ] || return 0
  command -v micromamba >/dev/null || die "These checks need micromamba, to install from conda-forge."
  say "Installing from conda-forge: ${packages[*]}"
  rm -rf "$conda"
  micromamba create --yes --quiet --prefix "$conda" --channel conda-forge "${packages[@]}" >&2
  touch "$conda/.complete"
}

# unpack_package NAME: into $cache/NAME, without installing it. Installing Prometheus would start a server.
unpack_package() {
  [ ! -d "$cache/$1/usr" ] || return 0
  say "Unpacking Debian's $1"
  mkdir -p "$cache/$1"
  (
    cd "$cache/$1" || exit
    apt-get download -qq "$1" 2>/dev/null || { as_root apt-get update -qq && apt-get download -qq "$1"; }
    dpkg-deb --extract ./*.deb .
  ) >&2
}
