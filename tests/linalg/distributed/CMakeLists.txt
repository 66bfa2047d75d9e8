if(NOT TARGET kiln::mpi)
  message(STATUS "Leaving out the test of distributed matrices, since MPI was not found")
  return()
endif()

add_executable(test_distributed distributed_test.cpp)
set_target_properties(test_distributed PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${test_programs})
target_link_libraries(test_distributed PRIVATE kiln_test_support kiln::mpi)

# Each run follows the one before, so that its ranks find most kernels in the driver's cache.
foreach(ranks 1 2 4)
  set(name "distributed: solvers over MPI, on ${ranks} of its ranks")
  kiln_add_mpi_test(${name} ${ranks} test_distributed)
  set_tests_properties(${name} PROPERTIES DEPENDS "${before}")
  set(before ${name})
endforeach()
