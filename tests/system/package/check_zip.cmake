include(${CMAKE_CURRENT_LIST_DIR}/steps.cmake)

run(${CMAKE_CPACK_COMMAND} --config ${KILN_BUILD}/CPackConfig.cmake -C "${CONFIG}" -B ${WORK} OUTPUT_QUIET)
file(GLOB archive ${WORK}/kiln-*.zip)
file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${WORK}/unpacked)
file(GLOB unpacked ${WORK}/unpacked/*)
set(prefix "${WORK}/moved here")
file(RENAME ${unpacked} ${prefix})

if(TOOLCHAIN AND NOT SHARED)
  # MinGW's own linker takes many minutes over the unoptimized library.
  set(linker -DCMAKE_CXX_LINKER_LAUNCHER=${LAUNCHER})
endif()
configure(${WORK}/consumer ${WORK}/build "-DCMAKE_TOOLCHAIN_FILE=${TOOLCHAIN}" -Dkiln_DIR=${prefix}/${LIBDIR}/cmake/kiln
  ${linker})
run(${CMAKE_COMMAND} --build ${WORK}/build --config Debug --target plus_one tuned)
if(TOOLCHAIN AND NOT SHARED)
  # The path that the package gives a cross build has no drive, and so is not used.
  file(COPY ${prefix}/bin/kiln-worker.exe DESTINATION ${WORK}/build)
endif()
# Under Wine the archive's DLLs are then the only ones on the path.
set(ENV{WINEPATH} ${prefix}/bin)
run(${CMAKE_COMMAND} -E env --modify PATH=path_list_prepend:${prefix}/bin
  ${ctest_in} ${WORK}/build --tests-regex "plus_one|tuned")
run(${EMULATOR} ${prefix}/bin/kiln.exe devices)
