#!/usr/bin/env bash
# Installs whatever a job lacks on Debian 12 or Ubuntu 24.04, then does the job.
set -euo pipefail
cd "$(dirname "$0")"

usage() {
  cat <<'USAGE'
usage: ./setup.sh nbody [ARGUMENT...]    build the tuned n-body example, and run it with the arguments
       ./setup.sh test [CMAKE_OPTION...] build everything, and run the tests
       ./setup.sh windows [SUITE...]     cross-build for Windows, and run the suites, or all, under Wine
       ./setup.sh arm64                  cross-build for arm64, and run small tests under QEMU; on Debian only
       ./setup.sh reference              build the reference of every public name, in build/reference
       ./setup.sh tools                  only install: the linters, and all that any test can use
       ./setup.sh intel                  install Intel's CPU runtime for the tests, under its own licence
       ./setup.sh pocl7                  install PoCL 7 for the tests, with micromamba
USAGE
}

# Probes ask for the thing itself, not its package, so that a copy installed some other way will do.
has_program() { command -v "$1"; }
has_header() { printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" | "${CXX:-g++}" -E -x c++ -; }
has_library() { /sbin/ldconfig -p | grep "$1"; }
has_pocl() { grep -r pocl /etc/OpenCL/vendors || has_library libpocl; }
has_clang() { has_program "${KILN_CLANG:-}" || compgen -G '/usr/lib/llvm-@(1[5-9]|[2-9][0-9])/bin/clang'; }
has_sanitizers() { compgen -G '/usr/lib/llvm-19/lib/clang/19/lib/*/libclang_rt.asan*'; }
shopt -s extglob

missing=()
need() {
  local package=$1
  shift
  "$@" &>/dev/null || missing+=("$package")
}

need_library_packages() {
  need g++ has_program "${CXX:-g++}"
  need make has_program make
  need cmake has_program cmake
  need libboost-dev has_header boost/hana.hpp
  need libspdlog-dev has_header spdlog/spdlog.h
  need libcli11-dev has_header CLI/CLI.hpp
  need nlohmann-json3-dev has_header nlohmann/json.hpp
  need libeigen3-dev has_header eigen3/Eigen/Core
  need ocl-icd-opencl-dev has_header CL/cl.h
  need pocl-opencl-icd has_pocl
  need clang-19 has_clang
}

need_test_packages() {
  need_library_packages
  need doctest-dev has_header doctest/doctest.h
  need libopenblas-dev has_library 'libopenblas\.so '
  need libfftw3-dev has_header fftw3.h
  need git has_program git
  need pkg-config has_program pkg-config
  if has_program dpkg &>/dev/null; then
    need dpkg-dev has_program dpkg-shlibdeps
    need file has_program file
  fi
}

need_optional_packages() {
  need oclgrind has_program oclgrind
  need mesa-opencl-icd has_library libRusticlOpenCL
  # The package's name holds StarPU's version: 1.3 on Debian 12, 1.4 on Ubuntu 24.04.
  need '^libsocl-1\.[0-9]' has_library libsocl
  for tool in clang-15 llvm-spirv-15; do need "$tool" has_program "$tool"; done
  need libclblast-dev has_header clblast.h
  need libclfft-dev has_header clFFT.h
  need libvkfft-dev has_header vkFFT.h
  need spirv-tools has_program spirv-val
  need python3-pyopencl /usr/bin/python3 -c 'import pyopencl'
}

# Its arguments go before `apt-get update`, as a time limit would.
try_to_install() {
  ((${#missing[@]} > 0)) || return 0
  echo "Installing: ${missing[*]}"
  local root=(env DEBIAN_FRONTEND=noninteractive)
  ((EUID == 0)) || root=(sudo "${root[@]}")
  "${root[@]}" "$@" apt-get update &&
    "${root[@]}" apt-get install --yes --no-install-recommends "${missing[@]}" &&
    missing=()
}

install_missing() {
  try_to_install && return
  echo "setup.sh: install these packages, or your system's equivalents, and run again: ${missing[*]}" >&2
  exit 1
}

# Takes a preset for another system, whether the library is shared, and the suites to build and run, or none for all.
cross_test() {
  local suites=("${@:3}") IFS='|'
  cmake --preset "$1" -DBUILD_SHARED_LIBS="$2"
  cmake --build "build/$1" --parallel "$(nproc)" ${3:+--target} "${suites[@]/#/test_}"
  ctest --preset "$1" --parallel "$(nproc)" --tests-regex "^(${suites[*]:-.*}):"
}

# Unpacks PoCL for arm64 with all that it needs, and leaves the system's own packages as they are.
unpack_arm64_pocl() {
  local root=$PWD/build/cross/arm64 state=$PWD/build/cross/apt
  [[ ! -e $root/complete ]] || return 0
  mkdir -p "$root" "$state"/{lists,archives}/partial
  touch "$state/status"
  local apt=(apt-get -oAPT::Architecture=arm64 -oAPT::Architectures=arm64 -oDir::State="$state"
    -oDir::State::status="$state/status" -oDir::Cache="$state" -oDebug::NoLocking=1)
  "${apt[@]}" update
  "${apt[@]}" install --yes --download-only --no-install-recommends pocl-opencl-icd ocl-icd-libopencl1
  for package in "$state"/archives/*.deb; do dpkg -x "$package" "$root"; done
  touch "$root/complete"
}

job=${1:-}
case $job in
  nbody)
    need_library_packages
    install_missing
    cmake --preset release -DKILN_BUILD_TESTS=OFF
    cmake --build --preset release --parallel "$(nproc)" --target nbody
    build/release/examples/nbody "${@:2}"
    ;;
  test)
    need_test_packages
    install_missing
    need_optional_packages
    try_to_install timeout 60 || echo "setup.sh: going on without the tests that need: ${missing[*]}" >&2
    cmake --preset release "${@:2}"
    cmake --build --preset release --parallel "$(nproc)"
    ctest --preset release --parallel "$(nproc)"
    ;;
  windows)
    need_library_packages
    need doctest-dev has_header doctest/doctest.h
    need ninja-build has_program ninja
    need g++-mingw-w64-x86-64-posix has_program x86_64-w64-mingw32-g++-posix
    need llvm-19 has_program llvm-mc-19
    need lld-19 has_program ld.lld-19
    need wine has_program wine
    need wine64 test -e /usr/lib/wine/wine64
    install_missing
    # Wine's first start makes its prefix, which two tests must not do at once.
    tests/system/cross/wine wineboot
    cross_test windows ON "${@:2}"
    (($# > 1)) || cross_test windows OFF windows package
    ;;
  arm64)
    need_library_packages
    need doctest-dev has_header doctest/doctest.h
    need ninja-build has_program ninja
    need g++-aarch64-linux-gnu has_program aarch64-linux-gnu-g++
    need qemu-user has_program qemu-aarch64
    install_missing
    unpack_arm64_pocl
    cross_test arm64 OFF os io emit lang algo sort
    ;;
  reference)
    need doxygen has_program doxygen
    install_missing
    rm -rf build/reference
    doxygen docs/Doxyfile
    echo "The reference starts at $PWD/build/reference/index.html"
    ;;
  tools)
    need_test_packages
    need python3-venv python3 -c 'import ensurepip'
    need ninja-build has_program ninja
    need libopenmpi-dev has_program mpicxx
    need openmpi-bin has_program mpirun
    need_optional_packages
    for tool in clang-19 clang-format-19 clang-tidy-19; do need "$tool" has_program "$tool"; done
    need libclang-rt-19-dev has_sanitizers
    need llvm-19 has_program llvm-symbolizer-19
    install_missing
    ;;
  intel)
    need python3-venv python3 -c 'import ensurepip'
    install_missing
    python3 -m venv build/drivers/intel
    build/drivers/intel/bin/pip install --quiet intel-opencl-rt==2026.2.1 intel-cmplr-lib-rt==2026.2.1
    ;;
  pocl7)
    has_program micromamba >/dev/null || {
      echo "setup.sh: PoCL 7 comes from conda-forge: install micromamba, and run again" >&2
      exit 1
    }
    micromamba create --quiet --yes --prefix "$PWD/build/drivers/pocl7" --channel conda-forge pocl-cpu=7.1
    ;;
  -h | --help) usage ;;
  *)
    usage >&2
    exit 2
    ;;
esac
