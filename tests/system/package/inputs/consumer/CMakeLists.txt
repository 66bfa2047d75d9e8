# The tests build a copy of this folder, to which they add plus_one.cpp and version_1.json.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
enable_testing()

find_package(kiln REQUIRED)

add_executable(plus_one plus_one.cpp)
target_link_libraries(plus_one PRIVATE kiln::kiln)
add_test(NAME plus_one COMMAND plus_one)

add_executable(baked baked.cpp)
target_link_libraries(baked PRIVATE kiln::headers)
add_test(NAME baked COMMAND baked)
set_tests_properties(baked PROPERTIES PASS_REGULAR_EXPRESSION "kernel void twice\\(")

if(TARGET kiln::cli)
  add_test(NAME command COMMAND kiln::cli --version)
endif()

add_executable(tuned tuned.cpp)
target_link_libraries(tuned PRIVATE kiln::kiln)
add_test(NAME tuned COMMAND tuned)

kiln_embed_records(baked FUNCTION consumer::records HEADER records.hpp FILES version_1.json)
