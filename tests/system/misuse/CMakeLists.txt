# Programs that must not compile. In any source here, each block of this form is a test:
#
#   #ifdef NAME_OF_THE_CASE
#   // first error: TEXT
#   ...
#   #endif
#
# "first error:" wants TEXT in the first error line and, from GCC, under 30 lines in all.
# "error:" wants TEXT anywhere in the compiler's output.
# "error from GCC:" wants that of GCC alone. Other compilers must only refuse the case.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})

# With no case selected the sources must compile, or their cases would prove nothing.
add_library(misuse_without_cases OBJECT ${sources})
target_link_libraries(misuse_without_cases PRIVATE kiln::headers)

get_target_property(boost_folder Boost::headers INTERFACE_INCLUDE_DIRECTORIES)
set(compile ${CMAKE_CXX_COMPILER} -std=c++20 -I${PROJECT_SOURCE_DIR}/include -I${boost_folder})
set(prefix ${CMAKE_CURRENT_BINARY_DIR}/prefix.hpp)
file(CONFIGURE OUTPUT ${prefix} CONTENT "#include <kiln/kiln.hpp>\n")
add_test(NAME "misuse: precompile the headers" COMMAND ${compile} -x c++-header ${prefix} -o ${prefix}.gch)
set_tests_properties("misuse: precompile the headers" PROPERTIES FIXTURES_SETUP misuse_prefix)

foreach(source IN LISTS sources)
  file(STRINGS ${source} cases REGEX "^#ifdef ")
  list(TRANSFORM cases REPLACE "^#ifdef ([A-Za-z0-9_]+).*" "\\1")
  foreach(case IN LISTS cases)
    string(TOLOWER "misuse: ${case}" name)
    string(REPLACE "_" " " name "${name}")
    add_test(NAME "${name}" COMMAND ${CMAKE_COMMAND}
      "-DCOMPILE=${compile};-include;${prefix}" -DCOMPILER_ID=${CMAKE_CXX_COMPILER_ID}
      -DSOURCE=${source} -DCASE=${case} -P ${CMAKE_CURRENT_SOURCE_DIR}/check_case.cmake)
    set_tests_properties("${name}" PROPERTIES FIXTURES_REQUIRED misuse_prefix TIMEOUT 120)
  endforeach()
endforeach()
