# A program in C that calls Kiln's algorithms. This folder also builds alone, against an installed Kiln.
cmake_minimum_required(VERSION 3.25)
project(c_product LANGUAGES C)

find_package(OpenCL REQUIRED)
if(PROJECT_IS_TOP_LEVEL)
  find_package(kiln REQUIRED COMPONENTS c)
endif()

add_executable(c_product product.c)
target_link_libraries(c_product PRIVATE kiln::c OpenCL::OpenCL)

if(KILN_BUILD_TESTS)
  add_test(NAME "example: c_product" COMMAND c_product)
  if(KILN_PYTHON)
    add_test(NAME "example: sort.py" COMMAND ${KILN_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/sort.py $<TARGET_FILE:kiln::c>)
  endif()
endif()
