kiln_add_test_program(tune)

if(NOT is_home_system)
  return()
endif()

add_test(NAME "tune: one search spreads over identical devices" COMMAND test_tune --no-skip "-tc=subject: two devices")
set_tests_properties("tune: one search spreads over identical devices" PROPERTIES
  ENVIRONMENT "POCL_DEVICES=pthread pthread" TIMEOUT 300 FAIL_REGULAR_EXPRESSION "test cases: +0 ")

add_test(NAME "tune: workers get the whole list of drivers" COMMAND test_tune --no-skip "-tc=subject: a list of drivers")
set_tests_properties("tune: workers get the whole list of drivers" PROPERTIES
  ENVIRONMENT_MODIFICATION OCL_ICD_FILENAMES=path_list_append:first.so:second.so
  TIMEOUT 300 FAIL_REGULAR_EXPRESSION "test cases: +0 ")

if(TARGET kiln::mpi)
  target_link_libraries(test_tune PRIVATE kiln::mpi)
  target_compile_definitions(test_tune PRIVATE KILN_TEST_MPI)
  kiln_add_mpi_test("tune: one search spreads over MPI ranks" 2 test_tune --no-skip "-tc=subject: two ranks")
else()
  message(STATUS "Leaving out the test of tuning over MPI, which was not found")
endif()
