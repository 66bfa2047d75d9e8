include(${CMAKE_CURRENT_LIST_DIR}/steps.cmake)

set(prefix "${WORK}/moved here")
install_and_move(${prefix})
configure(${WORK}/consumer ${WORK}/build -DCMAKE_PREFIX_PATH=${prefix} "-DCMAKE_CXX_FLAGS=${FLAGS}")
run(${CMAKE_COMMAND} --build ${WORK}/build --config Debug)
run_with_worker_in(${prefix} ${ctest_in} ${WORK}/build)

# Kiln's own build compiles the solver, so here it only has to find all that it names.
configure(${KILN_SOURCE}/examples/solver ${WORK}/solver -DCMAKE_PREFIX_PATH=${prefix})
