# A library with Kiln inside. This folder also builds alone, against an installed Kiln.
cmake_minimum_required(VERSION 3.25)
project(solver LANGUAGES CXX)

find_package(OpenCL REQUIRED)
if(PROJECT_IS_TOP_LEVEL)
  find_package(kiln REQUIRED)
endif()

add_library(solver SHARED solver.cpp)
target_sources(solver PUBLIC FILE_SET HEADERS FILES solver.h)
target_link_libraries(solver PUBLIC OpenCL::OpenCL PRIVATE kiln::kiln)
target_compile_definitions(solver PUBLIC CL_TARGET_OPENCL_VERSION=120)
kiln_embed_records(solver FUNCTION poisson::shipped_records HEADER solver_records.hpp FILES records.json)

# Export the C API and nothing else, and drop the parts of Kiln that the solver does not call.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/solver.map)
target_link_options(solver PRIVATE "LINKER:--version-script=${exports}" LINKER:--gc-sections)
set_target_properties(solver PROPERTIES LINK_DEPENDS ${exports})

add_executable(solver_tune tune.cpp)
target_link_libraries(solver_tune PRIVATE kiln::kiln)

if(PROJECT_IS_TOP_LEVEL)
  include(GNUInstallDirs)
  install(TARGETS solver FILE_SET HEADERS)
  # Kiln tries a record from another device in this program before it trusts it. Without it, the default runs.
  install(PROGRAMS $<TARGET_FILE:kiln::worker> DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
