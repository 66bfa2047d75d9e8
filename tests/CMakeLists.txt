find_package(doctest REQUIRED)

# Elsewhere only the suites of system/cross/suites.cmake are built: the rest need Linux's tools and further drivers.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT CMAKE_CROSSCOMPILING)
  set(is_home_system ON)
  include(${doctest_DIR}/doctest.cmake)
  add_subdirectory(benchmarks)
endif()

# No test writes to the user's cache. Only those of the disk cache turn it on: filling it would slow the others.
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/environment.cmake
  "set(ENV{KILN_CACHE_DIR} [[${PROJECT_BINARY_DIR}/cache]])\nset(ENV{KILN_CACHE_LIMIT} 0)\n")
set_property(DIRECTORY ${PROJECT_SOURCE_DIR} APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/environment.cmake)

# Tests spend their time in the compiler and the driver, so optimizing them would only slow the suite.
add_compile_options(${unoptimized})

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(kiln_test_support STATIC ${support_sources})
# Tests reach into the library's private headers, as to choose policies that the device at hand would not get.
target_include_directories(kiln_test_support PUBLIC . ${PROJECT_SOURCE_DIR}/examples ${PROJECT_SOURCE_DIR}/generator)
target_compile_definitions(kiln_test_support PUBLIC
  KILN_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  DOCTEST_CONFIG_SUPER_FAST_ASSERTS
  $<$<BOOL:${WIN32}>:NOMINMAX>)
target_link_libraries(kiln_test_support PUBLIC
  kiln::kiln kiln_opencl doctest::doctest spdlog::spdlog Threads::Threads ${CMAKE_DL_LIBS})

# Further OpenCL implementations. The tests that need one are left out where it is missing.
find_library(KILN_POCL_ICD libpocl.so.2)
find_library(KILN_RUSTICL_ICD libRusticlOpenCL.so.1)
find_library(KILN_SOCL_ICD NAMES libsocl-1.3.so.0 libsocl-1.4.so.1)
find_library(KILN_OCLGRIND_ICD oclgrind-rt-icd PATH_SUFFIXES oclgrind)
# `./setup.sh intel` and `./setup.sh pocl7` put these two in the source tree's build folder.
find_library(KILN_INTEL_ICD libintelocl.so PATHS ${PROJECT_SOURCE_DIR}/build/drivers/intel/lib NO_DEFAULT_PATH)
find_library(KILN_POCL7_ICD libpocl.so.2 PATHS ${PROJECT_SOURCE_DIR}/build/drivers/pocl7/lib NO_DEFAULT_PATH)

set(test_programs ${PROJECT_BINARY_DIR}/tests)
if(WIN32)
  set(test_programs ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endif()

# The suites of kernels, whose cases may share a process.
set(device_suites algo array debug dense ext fft fuzz gemm group krylov lang sort sparse)
option(KILN_TEST_WHOLE_SUITES "Run each suite of kernels as one test, which is quicker than a test for each case" OFF)

function(kiln_discover_tests folder)
  # The fuzzer must change a setting of PoCL's before the first context is made.
  if(NOT is_home_system)
    add_test(NAME ${folder}:all COMMAND test_${folder} --hold-context
      --test-case=${cases_${folder}} --test-case-exclude=${excluded_${folder}})
    set_tests_properties(${folder}:all PROPERTIES FAIL_REGULAR_EXPRESSION "test cases: +0 ")
  elseif(KILN_TEST_WHOLE_SUITES AND folder IN_LIST device_suites AND NOT folder STREQUAL "fuzz")
    add_test(NAME ${folder}:all COMMAND test_${folder} --hold-context)
    set_tests_properties(${folder}:all PROPERTIES TIMEOUT 900 FAIL_REGULAR_EXPRESSION "test cases: +0 ")
  else()
    # A name that doctest's filter cannot match would otherwise pass without running.
    doctest_discover_tests(test_${folder} TEST_PREFIX ${folder}: ADD_LABELS 0
      PROPERTIES TIMEOUT 300 FAIL_REGULAR_EXPRESSION "test cases: +0 ")
  endif()
endfunction()

# Makes the program test_NAME of the sources in a folder NAME: the one that follows, or else the current one.
function(kiln_add_test_program name)
  set(folder ${ARGN} .)
  list(GET folder 0 folder)
  file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*.cpp)
  add_executable(test_${name} ${sources})
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${test_programs})
  target_link_libraries(test_${name} PRIVATE kiln_test_support)
  kiln_discover_tests(${name})
endfunction()

if(NOT is_home_system)
  include(system/cross/suites.cmake)
  return()
endif()

# For the tests and the examples in Python.
function(has_pyopencl result python)
  execute_process(COMMAND ${python} -c "import pyopencl" RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(KILN_PYTHON python3 VALIDATOR has_pyopencl DOC "A Python that has PyOpenCL")

# Each folder of sources becomes a program, unless it has its own CMakeLists.txt. Folders named `inputs` hold what
# the tests beside them compile.
file(GLOB_RECURSE entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp CMakeLists.txt)
list(FILTER entries EXCLUDE REGEX "^(CMakeLists|benchmarks/|support/|runtime/.*/)|/inputs/")
list(TRANSFORM entries REPLACE "/[^/]*$" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  if("${folder}/CMakeLists.txt" IN_LIST entries)
    add_subdirectory(${folder})
  else()
    cmake_path(GET folder FILENAME name)
    kiln_add_test_program(${name} ${folder})
  endif()
endforeach()

# GCC's -fsanitize=undefined implies this, under which fewer comparisons of addresses are constant expressions.
target_compile_options(test_lang PRIVATE -fno-delete-null-pointer-checks)

include(system/drivers/matrix.cmake)
