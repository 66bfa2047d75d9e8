include(GNUInstallDirs)

# kiln::headers is all that a program needs for `source_v`. It links nothing.
add_library(kiln_headers INTERFACE)
add_library(kiln::headers ALIAS kiln_headers)
set_target_properties(kiln_headers PROPERTIES EXPORT_NAME headers)
if(NOT PROJECT_IS_TOP_LEVEL)
  set_target_properties(kiln_headers PROPERTIES SYSTEM ON)  # As when imported: the host's warnings are not for them.
endif()
target_compile_features(kiln_headers INTERFACE cxx_std_20)
target_include_directories(kiln_headers INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(kiln_headers INTERFACE Boost::headers)
# Recording and printing a kernel of some size in a constant expression passes the compilers' default limits.
set(gcc_constexpr_limits -fconstexpr-ops-limit=4294967296 -fconstexpr-loop-limit=16777216 -fconstexpr-depth=2048)
set(clang_constexpr_limits -fconstexpr-steps=2147483647 -fconstexpr-depth=2048)
target_compile_options(kiln_headers INTERFACE
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:${gcc_constexpr_limits}>"
  "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:${clang_constexpr_limits}>")

# The OpenCL C API at the version that every driver offers; for the library, the tests and the benchmarks.
add_library(kiln_opencl INTERFACE)
target_link_libraries(kiln_opencl INTERFACE OpenCL::OpenCL)
target_compile_definitions(kiln_opencl INTERFACE CL_TARGET_OPENCL_VERSION=120)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp *.hpp)
list(FILTER sources EXCLUDE REGEX "^(c|cli|worker)/")

# The library and the worker program are made of the same objects, so that the library can depend on the program.
add_library(kiln_objects OBJECT ${sources})
set_target_properties(kiln_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
# Otherwise GCC inlines no function of position-independent code, since another library might replace it.
target_compile_options(kiln_objects PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
target_include_directories(kiln_objects PUBLIC .)
target_link_libraries(kiln_objects
  PUBLIC kiln_headers kiln_opencl spdlog::spdlog Threads::Threads ${CMAKE_DL_LIBS}
  PRIVATE nlohmann_json::nlohmann_json)

add_library(kiln $<TARGET_OBJECTS:kiln_objects> ${PROJECT_SOURCE_DIR}/include/kiln/kiln.hpp)
add_library(kiln::kiln ALIAS kiln)
set_target_properties(kiln PROPERTIES
  LINKER_LANGUAGE CXX
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_link_libraries(kiln
  PUBLIC kiln_headers
  PRIVATE OpenCL::OpenCL spdlog::spdlog Threads::Threads ${CMAKE_DL_LIBS})

include(cmake/worker.cmake)

# kiln::mpi is only a header, so the MPI that counts is the one that its user finds.
if(MPI_CXX_FOUND)
  add_library(kiln_mpi INTERFACE)
  add_library(kiln::mpi ALIAS kiln_mpi)
  target_link_libraries(kiln_mpi INTERFACE kiln MPI::MPI_CXX)
endif()

file(GLOB llvm_folders /usr/lib/llvm-*/bin)
list(SORT llvm_folders COMPARE NATURAL ORDER DESCENDING)
find_program(KILN_CLANG clang HINTS ${llvm_folders} DOC "The Clang that validate() runs by default")
target_compile_definitions(kiln_objects PRIVATE KILN_DEFAULT_CLANG="$<IF:$<BOOL:${KILN_CLANG}>,${KILN_CLANG},clang>")

# Whatever flags a host project sets: results are checked for NaN, and a seed gives the same search on every
# processor only if no multiplication is fused with an addition.
target_compile_options(kiln_objects PRIVATE -fno-fast-math -ffp-contract=off)
# Lets a program or a plug-in that links the archive with --gc-sections drop what it does not call.
target_compile_options(kiln_objects PRIVATE -ffunction-sections -fdata-sections)
# The search's model needs vector code to choose within milliseconds, in any kind of build.
set_source_files_properties(tune/search/surrogate.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")

# With CMAKE_UNITY_BUILD, each layer is one translation unit.
set_target_properties(kiln_objects PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  string(REGEX MATCH "^[a-z]+" layer ${source})
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${layer})
endforeach()

if(KILN_BUILD_COMMAND)
  add_subdirectory(cli)
endif()

include(cmake/kiln-add-kernels.cmake)
include(cmake/shipped-records.cmake)
if(KILN_INSTALL)
  include(cmake/install.cmake)
  include(cmake/pkg-config.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/debian-package.cmake)
  endif()
endif()
if(KILN_BUILD_C_API)
  add_subdirectory(c)  # Last, since it installs to the folders that are named above.
endif()
