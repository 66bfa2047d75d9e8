# Kernels written out during the build, for two hosts that know nothing of Kiln.
enable_language(C)

kiln_add_kernels(blas SOURCES kernels.cpp)

add_executable(c_host host.c)
target_link_libraries(c_host PRIVATE blas OpenCL::OpenCL)

if(KILN_BUILD_TESTS)
  add_test(NAME "example: c_host" COMMAND c_host)

  if(KILN_PYTHON)
    add_test(NAME "example: host.py"
      COMMAND ${KILN_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/host.py $<TARGET_PROPERTY:blas,KILN_FOLDER>/blas.json)
  else()
    message(STATUS "PyOpenCL was not found, so the example host.py is not run")
  endif()
endif()
