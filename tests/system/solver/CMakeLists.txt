if(NOT KILN_BUILD_EXAMPLES)
  return()
endif()

# A second library with Kiln inside, linked once as the solver is, and once with all its symbols exported.
add_library(neighbour_objects OBJECT inputs/neighbour.cpp)
set_target_properties(neighbour_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(neighbour_objects PUBLIC kiln::kiln)
foreach(manner IN ITEMS tidy careless)
  add_library(${manner}_neighbour MODULE)
  target_link_libraries(${manner}_neighbour PRIVATE neighbour_objects)
endforeach()
target_link_options(tidy_neighbour PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/inputs/neighbour.map")

# Unlike the other tests it links neither Kiln nor spdlog, so that both come and go with the libraries.
add_executable(test_solver solver_test.cpp)
target_include_directories(test_solver PRIVATE ../.. ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(test_solver PRIVATE kiln_opencl doctest::doctest Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(test_solver PRIVATE
  DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
  DOCTEST_CONFIG_SUPER_FAST_ASSERTS
  KILN_SOLVER="$<TARGET_FILE:solver>"
  KILN_SOLVER_RECORDS="${PROJECT_SOURCE_DIR}/examples/solver/records.json"
  KILN_TIDY_NEIGHBOUR="$<TARGET_FILE:tidy_neighbour>"
  KILN_CARELESS_NEIGHBOUR="$<TARGET_FILE:careless_neighbour>"
  KILN_WORKER_PROGRAM="$<TARGET_FILE:kiln::worker>")
add_dependencies(test_solver solver solver_tune tidy_neighbour careless_neighbour)
kiln_discover_tests(solver)

add_test(NAME "solver:the library exports its C API and nothing else"
  COMMAND ${CMAKE_NM} --dynamic --defined-only --format=just-symbols $<TARGET_FILE:solver>)
set_tests_properties("solver:the library exports its C API and nothing else" PROPERTIES PASS_REGULAR_EXPRESSION
  "^solver_create\nsolver_destroy\nsolver_message\nsolver_solve_double\nsolver_solve_float\n$")

add_test(NAME "solver:the tuning program stores its winners" COMMAND solver_tune ${CMAKE_CURRENT_BINARY_DIR}/records)
set_tests_properties("solver:the tuning program stores its winners" PROPERTIES TIMEOUT 600)
