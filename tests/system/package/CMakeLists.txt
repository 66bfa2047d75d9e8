# Each test gets Kiln in one way, and has an outside project tune and run a kernel with it.
include(GNUInstallDirs)

function(add_package_test script name)
  add_test(NAME "${name}" COMMAND ${CMAKE_COMMAND}
    -DKILN_SOURCE=${PROJECT_SOURCE_DIR} -DKILN_BUILD=${PROJECT_BINARY_DIR} -DWORK=${CMAKE_CURRENT_BINARY_DIR}/${script}
    -DCONFIG=$<CONFIG> -DSHARED=${BUILD_SHARED_LIBS} -DLIBDIR=${CMAKE_INSTALL_LIBDIR} -DGENERATOR=${CMAKE_GENERATOR}
    -DCOMPILER=${CMAKE_CXX_COMPILER} -DCOMPILER_ID=${CMAKE_CXX_COMPILER_ID} "-DFLAGS=${CMAKE_CXX_FLAGS}"
    -DTOOLCHAIN=${CMAKE_TOOLCHAIN_FILE} -DEMULATOR=${CMAKE_CROSSCOMPILING_EMULATOR}
    "-DLAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER}" -P ${CMAKE_CURRENT_SOURCE_DIR}/check_${script}.cmake)
  set_tests_properties("${name}" PROPERTIES TIMEOUT 900 ${ARGN})
endfunction()

if(WIN32)
  if(KILN_INSTALL AND KILN_BUILD_COMMAND)
    add_package_test(zip "package: the archive works where it is unpacked")
    add_custom_target(test_package DEPENDS kiln_cli)
  endif()
  return()
endif()

if(KILN_INSTALL)
  add_package_test(moved "package: an outside project finds, links and runs a moved installation")
  add_package_test(pkg_config "package: pkg-config's flags build against a moved installation")
  if(EXISTS /etc/debian_version)
    add_package_test(deb "package: the .deb names its dependencies, and works where it is unpacked")
  endif()
endif()
# It compiles the library, so its cost makes it start first.
if(NOT "subproject" IN_LIST KILN_TEST_SKIPPED_RUNS)
  add_package_test(subproject "subproject: FetchContent and add_subdirectory leave the host as it was" COST 1000)
endif()

# Also a target here, so that the warnings and the linter see it.
add_library(package_consumer OBJECT EXCLUDE_FROM_ALL inputs/consumer/baked.cpp inputs/consumer/tuned.cpp)
set_target_properties(package_consumer PROPERTIES UNITY_BUILD OFF)
target_link_libraries(package_consumer PRIVATE kiln::headers)
