include(${CMAKE_CURRENT_LIST_DIR}/steps.cmake)

set(prefix "${WORK}/moved here")
install_and_move(${prefix})
configure(${WORK}/consumer ${WORK}/build -DCMAKE_PREFIX_PATH=${prefix} "-DCMAKE_CXX_FLAGS=${FLAGS}")
run(${CMAKE_COMMAND} --build ${WORK}/build --config Debug)
run_with_worker_in(${prefix} ${ctest_in} ${WORK}/build)

# A request for an earlier minor version is refused, as the shared library's name would be.
function(accepts_minor_version result offset)
  set(version_file "${prefix}/${LIBDIR}/cmake/kiln/kiln-config-version.cmake")
  include(${version_file})
  string(REGEX MATCH "^([0-9]+)\\.([0-9]+)" installed ${PACKAGE_VERSION})
  set(PACKAGE_FIND_VERSION_MAJOR ${CMAKE_MATCH_1})
  math(EXPR PACKAGE_FIND_VERSION_MINOR "${CMAKE_MATCH_2} ${offset}")
  set(PACKAGE_FIND_VERSION ${PACKAGE_FIND_VERSION_MAJOR}.${PACKAGE_FIND_VERSION_MINOR})
  include(${version_file})
  set(${result} ${PACKAGE_VERSION_COMPATIBLE} PARENT_SCOPE)
endfunction()
accepts_minor_version(same "+ 0")
accepts_minor_version(earlier "- 1")
expect("${same} ${earlier}" "^TRUE FALSE$")

# Kiln's own build compiles the solver, so here it only has to find all that it names.
configure(${KILN_SOURCE}/examples/solver ${WORK}/solver -DCMAKE_PREFIX_PATH=${prefix})
