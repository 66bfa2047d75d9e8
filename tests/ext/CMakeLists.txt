kiln_add_test_program(ext)

get_target_property(boost_folder Boost::headers INTERFACE_INCLUDE_DIRECTORIES)
set(compile ${CMAKE_CXX_COMPILER} -std=c++20 -I${PROJECT_SOURCE_DIR}/include -I${boost_folder})
set(cases ODEINT_MULTISTEP)

find_package(Eigen3 3.4 QUIET NO_MODULE)
if(Eigen3_FOUND)
  target_link_libraries(test_ext PRIVATE Eigen3::Eigen)
  get_target_property(eigen_folder Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
  list(APPEND compile -I${eigen_folder})
  list(APPEND cases EIGEN_PIVOTING)
else()
  get_target_property(sources test_ext SOURCES)
  list(FILTER sources EXCLUDE REGEX "/eigen_test\\.cpp$")
  set_target_properties(test_ext PROPERTIES SOURCES "${sources}")
endif()

# Programs that must not compile, in the form that tests/system/misuse describes.
foreach(case IN LISTS cases)
  string(TOLOWER "ext: refuses ${case}" name)
  string(REPLACE "_" " " name "${name}")
  add_test(NAME "${name}" COMMAND ${CMAKE_COMMAND}
    "-DCOMPILE=${compile}" -DCOMPILER_ID=${CMAKE_CXX_COMPILER_ID} -DCASE=${case}
    -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/inputs/adapters.cpp -P ${PROJECT_SOURCE_DIR}/tests/system/misuse/check_case.cmake)
  set_tests_properties("${name}" PROPERTIES TIMEOUT 120)
endforeach()
