include(${CMAKE_CURRENT_LIST_DIR}/steps.cmake)

run(${CMAKE_CPACK_COMMAND} --config ${KILN_BUILD}/CPackConfig.cmake -C "${CONFIG}" -B ${WORK})
file(GLOB deb ${WORK}/libkiln-dev_*.deb)

output_of(depends dpkg-deb --field ${deb} Depends)
set(needed libboost-dev "libspdlog[0-9]" libopencl1 "libstdc..6")
if(NOT SHARED)
  list(APPEND needed libspdlog-dev opencl-dev)
endif()
foreach(package IN LISTS needed)
  expect("${depends}" ${package})
endforeach()

run(dpkg -x ${deb} ${WORK}/root)
configure(${WORK}/consumer ${WORK}/build -DCMAKE_PREFIX_PATH=${WORK}/root/usr "-DCMAKE_CXX_FLAGS=${FLAGS}")
run(${CMAKE_COMMAND} --build ${WORK}/build --config Debug --target tuned)
run_with_worker_in(${WORK}/root/usr ${ctest_in} ${WORK}/build --tests-regex "tuned|command")
