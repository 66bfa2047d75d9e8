# A conda package of the shared library, the worker and the command. docs/packages.md has the command that builds it.
package:
  name: kiln
  version: 0.1.0

source:
  path: ../..

build:
  skip: win
  script:
    - >-
      cmake -B build -G Ninja ${CMAKE_ARGS} -DCMAKE_INSTALL_PREFIX=${PREFIX} -DCMAKE_INSTALL_LIBDIR=lib
      -DBUILD_SHARED_LIBS=ON -DKILN_BUILD_TESTS=OFF -DKILN_BUILD_EXAMPLES=OFF -DKILN_CLANG=
      -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0
    - cmake --build build --parallel ${CPU_COUNT}
    - cmake --install build

requirements:
  build: ["${{ compiler('cxx') }}", cmake, ninja]
  host: [libboost-devel, spdlog, nlohmann_json, cli11, ocl-icd]
  run: [libboost-devel]
  run_exports: ["${{ pin_subpackage('kiln', upper_bound='x.x') }}"]

# The README's program, and a search, built by an outside project.
tests:
  - files:
      source: [examples/plus_one.cpp, tests/tune/records/version_1.json, tests/system/package/inputs/consumer/]
    requirements:
      run: ["${{ compiler('cxx') }}", cmake, ninja, pocl-cpu]
    script:
      - cp examples/plus_one.cpp tests/tune/records/version_1.json tests/system/package/inputs/consumer
      - cmake -S tests/system/package/inputs/consumer -B build -G Ninja
      - cmake --build build
      - KILN_CACHE_DIR=${PWD}/cache ctest --test-dir build --output-on-failure

about:
  summary: OpenCL kernels written as C++ expressions and templates
  license: MIT
  license_file: LICENSE
