add_executable(poisson poisson.cpp)
target_link_libraries(poisson PRIVATE kiln::mpi)
target_compile_options(poisson PRIVATE -O0)  # It spends its time in the compiler and the driver.

if(KILN_BUILD_TESTS AND NOT CMAKE_CROSSCOMPILING)
  kiln_add_mpi_test("example: poisson, over MPI" 2 poisson)
endif()
