# kiln::c is tested as its users meet it: from C99, from C++98, from Python, and installed.
if(NOT TARGET kiln_c)
  return()
endif()
enable_language(C)
include(GNUInstallDirs)

# `test_c [--sweep] [CASE]` runs one case or all. Only the sweep builds kernels for every type and layout.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(test_c ${sources})
add_executable(test_c_header header_test.cpp)
set_target_properties(test_c test_c_header PROPERTIES
  C_STANDARD 99 C_EXTENSIONS OFF CXX_STANDARD 98 UNITY_BUILD OFF RUNTIME_OUTPUT_DIRECTORY ${test_programs})
add_dependencies(test_c test_c_header)
target_link_libraries(test_c PRIVATE kiln::c kiln_opencl m)
target_link_libraries(test_c_header PRIVATE kiln::c kiln_opencl)
add_test(NAME "c:from C" COMMAND test_c)
# These two drivers lack what the default one has: double, and OpenCL 1.2.
if(KILN_RUSTICL_ICD)
  add_test(NAME "c:refusals on rusticl" COMMAND ${PROJECT_BINARY_DIR}/tests/on/rusticl $<TARGET_FILE:test_c> refusals)
endif()
if(KILN_SOCL_ICD AND KILN_POCL_ICD)
  add_test(NAME "c:refusals beside SOCL" COMMAND ${PROJECT_BINARY_DIR}/tests/on/socl $<TARGET_FILE:test_c> refusals)
endif()
add_test(NAME "c:from C++98" COMMAND test_c_header)
if(NOT is_home_system)
  return()
endif()

if(KILN_PYTHON)
  add_test(NAME "c:from Python"
    COMMAND ${KILN_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/ctypes_test.py $<TARGET_FILE:kiln_c> ${PROJECT_VERSION})
else()
  message(STATUS "PyOpenCL was not found, so kiln::c is not tested from Python")
endif()

if(KILN_INSTALL AND LINUX)
  add_test(NAME "c:installed" COMMAND ${CMAKE_COMMAND}
    -DKILN_SOURCE=${PROJECT_SOURCE_DIR} -DKILN_BUILD=${PROJECT_BINARY_DIR} -DWORK=${CMAKE_CURRENT_BINARY_DIR}/package
    -DCONFIG=$<CONFIG> -DLIBDIR=${CMAKE_INSTALL_LIBDIR} -DGENERATOR=${CMAKE_GENERATOR} -DCOMPILER=${CMAKE_C_COMPILER}
    "-DFLAGS=${CMAKE_C_FLAGS}" -DNM=${CMAKE_NM} -P ${CMAKE_CURRENT_SOURCE_DIR}/check_package.cmake)
endif()

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES TIMEOUT 300)
