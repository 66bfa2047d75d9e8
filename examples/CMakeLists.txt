# Each source is a program that checks its own result, and so is a test too.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)

find_package(Eigen3 3.4 QUIET NO_MODULE)
if(NOT Eigen3_FOUND)
  message(STATUS "Eigen 3.4 was not found, so the example eigen_batch is left out")
  list(FILTER sources EXCLUDE REGEX "/eigen_batch\\.cpp$")
endif()

find_library(KILN_CLBLAST clblast)
find_path(KILN_CLBLAST_HEADERS clblast.h)
if(NOT KILN_CLBLAST OR NOT KILN_CLBLAST_HEADERS)
  message(STATUS "CLBlast was not found, so the example interop is left out")
  list(FILTER sources EXCLUDE REGEX "/interop\\.cpp$")
endif()

foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE kiln::kiln)
  if(KILN_BUILD_TESTS)
    add_test(NAME "example: ${name}" COMMAND ${name})
    set_tests_properties("example: ${name}" PROPERTIES TIMEOUT 600 FIXTURES_SETUP dumped
      ENVIRONMENT "KILN_DUMP=${CMAKE_CURRENT_BINARY_DIR}/dump;KILN_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")
  endif()
endforeach()

if(KILN_BUILD_TESTS AND TARGET kiln_cli)
  add_test(NAME "example: every kernel is valid" COMMAND ${CMAKE_COMMAND} -DKILN=$<TARGET_FILE:kiln_cli>
    -DFOLDER=${CMAKE_CURRENT_BINARY_DIR}/dump -P ${CMAKE_CURRENT_SOURCE_DIR}/check-sources.cmake)
  set_tests_properties("example: every kernel is valid" PROPERTIES FIXTURES_REQUIRED dumped)
endif()

# These spend their time in the compiler and the driver, so optimizing them would only slow the build.
target_compile_options(derivatives PRIVATE -O0)
target_compile_options(lorenz PRIVATE -O0)
target_compile_options(tutorial PRIVATE -O0)
if(Eigen3_FOUND)
  target_compile_options(eigen_batch PRIVATE -O0)
  target_link_libraries(eigen_batch PRIVATE Eigen3::Eigen)
endif()
if(TARGET interop)
  target_compile_options(interop PRIVATE -O0)
  target_include_directories(interop SYSTEM PRIVATE ${KILN_CLBLAST_HEADERS})
  target_link_libraries(interop PRIVATE ${KILN_CLBLAST} OpenCL::OpenCL)
endif()

add_subdirectory(generated)
add_subdirectory(log_sum_exp)
add_subdirectory(shipped)
add_subdirectory(solver)
target_compile_options(log_sum_exp PRIVATE -O0)
target_compile_options(solver PRIVATE -O0)
target_compile_options(solver_tune PRIVATE -O0)
