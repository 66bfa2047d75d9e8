# A toolchain file that builds for Linux on 64-bit Arm, and runs the programs under QEMU.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_CROSSCOMPILING_EMULATOR ${CMAKE_CURRENT_LIST_DIR}/qemu)

include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)
# `./setup.sh arm64` unpacks it.
set(OpenCL_LIBRARY ${CMAKE_FIND_ROOT_PATH}/../arm64/usr/lib/aarch64-linux-gnu/libOpenCL.so.1 CACHE FILEPATH "")
