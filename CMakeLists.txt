cmake_minimum_required(VERSION 3.25...4.0)
project(kiln VERSION 0.1.0 DESCRIPTION "OpenCL kernels written as C++ expressions and templates" LANGUAGES CXX)

option(KILN_BUILD_TESTS "Build the tests and the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(KILN_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(KILN_BUILD_COMMAND "Build and install the kiln command" ${PROJECT_IS_TOP_LEVEL})
option(KILN_BUILD_C_API "Build and install kiln::c, the algorithms for C" ${PROJECT_IS_TOP_LEVEL})
option(KILN_INSTALL "Add the rules that install Kiln" ON)
option(KILN_LOAD_OPENCL_AT_RUN_TIME "Open OpenCL's loader at its first use, so that programs start without it" OFF)
option(KILN_WARNINGS_AS_ERRORS "Fail on a compiler warning in Kiln's own targets" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

# These settings end at this directory: a project that embeds or imports Kiln keeps its own.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${KILN_WARNINGS_AS_ERRORS})
if(MSVC AND (PROJECT_IS_TOP_LEVEL OR KILN_WARNINGS_AS_ERRORS))
  add_compile_options(/W3)
elseif(PROJECT_IS_TOP_LEVEL OR KILN_WARNINGS_AS_ERRORS)
  add_compile_options(-Wall -Wextra -Wpedantic -Wshadow $<$<COMPILE_LANGUAGE:CXX>:-Wnon-virtual-dtor>)
else()
  add_compile_options(-w)  # The host's warning flags reach this directory, and may hold -Werror.
endif()
if(BUILD_SHARED_LIBS)
  set(CMAKE_CXX_VISIBILITY_PRESET default)
endif()
# Windows looks for a program's DLLs beside it.
if(WIN32 AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()

# A project that embeds Kiln may build its own copies of these.
if(NOT TARGET Boost::headers)
  find_package(Boost 1.74 CONFIG REQUIRED)
endif()
if(NOT TARGET nlohmann_json::nlohmann_json)
  find_package(nlohmann_json REQUIRED)
endif()
if(NOT TARGET spdlog::spdlog)
  find_package(spdlog REQUIRED)
endif()
find_package(OpenCL REQUIRED)
find_package(Threads REQUIRED)

# FindMPI caches what follows from this choice, so it is left to a project that embeds Kiln.
if(PROJECT_IS_TOP_LEVEL)
  set(MPI_CXX_SKIP_MPICXX ON)
endif()
find_package(MPI QUIET COMPONENTS CXX)

add_subdirectory(generator)

# For the tests and the examples: runs a target on several ranks, with any arguments that follow.
function(kiln_add_mpi_test name ranks target)
  add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${target}> ${ARGN})
  # For Open MPI in a small container: any user, more ranks than cores, no spinning and no network.
  set(open_mpi OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_btl=self,vader OMPI_MCA_plm=isolated)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${open_mpi}" TIMEOUT 300 FAIL_REGULAR_EXPRESSION "test cases: +0 ")
endfunction()

if(KILN_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(KILN_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
