kiln_add_test_program(sparse)

find_package(Eigen3 3.4 QUIET NO_MODULE)
if(Eigen3_FOUND)
  target_link_libraries(test_sparse PRIVATE Eigen3::Eigen)
  target_compile_definitions(test_sparse PRIVATE KILN_TEST_EIGEN)
endif()
