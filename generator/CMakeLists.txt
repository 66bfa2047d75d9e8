include(GNUInstallDirs)
include(cmake/toolchain.cmake)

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
target_compile_options(kiln_headers INTERFACE ${header_options})

# The OpenCL C API at the version that every driver offers; for the tests and the benchmarks.
add_library(kiln_opencl INTERFACE)
target_link_libraries(kiln_opencl INTERFACE OpenCL::OpenCL)
target_compile_definitions(kiln_opencl INTERFACE CL_TARGET_OPENCL_VERSION=120)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp *.hpp)
list(FILTER sources EXCLUDE REGEX "^(c|cli|worker)/")
set(os_sources ${sources})
list(FILTER os_sources INCLUDE REGEX "^os/(${os_folders})/")
list(FILTER sources EXCLUDE REGEX "^os/.*/")
list(APPEND sources ${os_sources})

set(library_dependencies spdlog::spdlog Threads::Threads ${os_libraries})
if(NOT KILN_LOAD_OPENCL_AT_RUN_TIME)
  list(APPEND library_dependencies OpenCL::OpenCL)
endif()

# The library and the worker program are made of the same objects, so that the library can depend on the program.
add_library(kiln_objects OBJECT ${sources})
set_target_properties(kiln_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
# Otherwise GCC inlines no function of position-independent code, since another library might replace it.
target_compile_options(kiln_objects PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
target_include_directories(kiln_objects PUBLIC .)
target_include_directories(kiln_objects SYSTEM PUBLIC ${OpenCL_INCLUDE_DIRS})
target_compile_definitions(kiln_objects PUBLIC CL_TARGET_OPENCL_VERSION=120 ${os_definitions}
  $<$<BOOL:${KILN_LOAD_OPENCL_AT_RUN_TIME}>:KILN_LOAD_OPENCL_AT_RUN_TIME>)
target_link_libraries(kiln_objects PUBLIC kiln_headers ${library_dependencies} PRIVATE nlohmann_json::nlohmann_json)

add_library(kiln $<TARGET_OBJECTS:kiln_objects> ${PROJECT_SOURCE_DIR}/include/kiln/kiln.hpp)
add_library(kiln::kiln ALIAS kiln)
set_target_properties(kiln PROPERTIES
  LINKER_LANGUAGE CXX
  WINDOWS_EXPORT_ALL_SYMBOLS ON
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_link_libraries(kiln PUBLIC kiln_headers PRIVATE ${library_dependencies})
if(MINGW AND BUILD_SHARED_LIBS)
  add_custom_command(OUTPUT kiln.def
    COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} "-DOBJECTS=$<TARGET_OBJECTS:kiln_objects>" -DOUTPUT=kiln.def
      -P ${CMAKE_CURRENT_SOURCE_DIR}/cmake/list-exports.cmake
    DEPENDS kiln_objects $<TARGET_OBJECTS:kiln_objects> cmake/list-exports.cmake
    VERBATIM)
  target_sources(kiln PRIVATE kiln.def)
endif()

include(cmake/worker.cmake)

# kiln::mpi is only a header, so the MPI that counts is the one that its user finds.
if(MPI_CXX_FOUND)
  add_library(kiln_mpi INTERFACE)
  add_library(kiln::mpi ALIAS kiln_mpi)
  target_link_libraries(kiln_mpi INTERFACE kiln MPI::MPI_CXX)
endif()

file(GLOB llvm_folders /usr/lib/llvm-*/bin)
list(SORT llvm_folders COMPARE NATURAL ORDER DESCENDING)
if(NOT CMAKE_CROSSCOMPILING)
  find_program(KILN_CLANG clang HINTS ${llvm_folders} DOC "The Clang that validate() runs by default")
endif()
target_compile_definitions(kiln_objects PRIVATE KILN_DEFAULT_CLANG="$<IF:$<BOOL:${KILN_CLANG}>,${KILN_CLANG},clang>")

target_compile_options(kiln_objects PRIVATE ${strict_math} ${separate_functions})
# The search's model needs vector code to choose within milliseconds, in any kind of build.
set_source_files_properties(tune/search/surrogate.cpp PROPERTIES COMPILE_OPTIONS "${vectorized}")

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
    include(cmake/package.cmake)
  endif()
endif()
if(KILN_BUILD_C_API)
  add_subdirectory(c)  # Last, since it installs to the folders that are named above.
endif()
