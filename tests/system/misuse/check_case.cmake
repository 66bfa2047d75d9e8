# Compiles SOURCE with CASE defined, and holds the output to the comment below the case's #ifdef.
cmake_minimum_required(VERSION 3.25)

file(READ ${SOURCE} text)
if(NOT text MATCHES "\n#ifdef ${CASE}\n *// (first error|error): ([^\n]+)")
  message(FATAL_ERROR "${CASE} needs '// first error: TEXT' or '// error: TEXT' on the line after its #ifdef")
endif()
set(kind "${CMAKE_MATCH_1}")
set(expected "${CMAKE_MATCH_2}")

set(ENV{LC_ALL} C)
execute_process(COMMAND ${COMPILE} -fsyntax-only -D${CASE} ${SOURCE} RESULT_VARIABLE status ERROR_VARIABLE output)
message("${output}")
if(status EQUAL 0)
  message(FATAL_ERROR "${CASE} compiled, and must not")
endif()

if(kind STREQUAL "first error")
  string(REGEX MATCH " error: [^\n]*" searched "${output}")
  string(REGEX REPLACE "[^\n]" "" line_ends "${output}")
  string(LENGTH "${line_ends}" lines)
  if(COMPILER_ID STREQUAL "GNU" AND lines GREATER_EQUAL 30)
    message(FATAL_ERROR "The output has ${lines} lines, and must have under 30")
  endif()
else()
  # The compiler may quote the comment itself.
  string(REPLACE "// error: ${expected}" "" searched "${output}")
endif()

string(FIND "${searched}" "${expected}" position)
if(position EQUAL -1)
  message(FATAL_ERROR "The ${kind} does not say: ${expected}")
endif()
