kiln_add_test_program(runtime)

# Further OpenCL implementations. Each test of one runs in a child process that lists only what it needs.
find_library(KILN_POCL_ICD libpocl.so.2)
find_library(KILN_RUSTICL_ICD libRusticlOpenCL.so.1)
find_library(KILN_SOCL_ICD NAMES libsocl-1.3.so.0 libsocl-1.4.so.1)
find_library(KILN_OCLGRIND_ICD oclgrind-rt-icd PATH_SUFFIXES oclgrind)
foreach(icd IN ITEMS KILN_POCL_ICD KILN_RUSTICL_ICD KILN_SOCL_ICD KILN_OCLGRIND_ICD)
  if(${icd})
    target_compile_definitions(test_runtime PRIVATE ${icd}="${${icd}}")
  else()
    message(STATUS "Leaving out the runtime tests that need ${icd}, which was not found")
  endif()
endforeach()

# `statement` must fail to compile with one error that holds `message`, in under 30 lines.
function(kiln_add_launch_misuse name statement message)
  string(MAKE_C_IDENTIFIER "${name}" stem)
  configure_file(misuse.cpp.in misuse/${stem}.cpp @ONLY)
  set(test "runtime: misuse: ${name}")
  add_test(NAME ${test} COMMAND_EXPAND_LISTS COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only
    -I${PROJECT_SOURCE_DIR}/include "-I$<JOIN:$<TARGET_PROPERTY:Boost::headers,INTERFACE_INCLUDE_DIRECTORIES>,;-I>"
    misuse/${stem}.cpp)
  string(REPEAT "\n[^\n]*" 30 thirty_lines)
  set_tests_properties(${test} PROPERTIES
    PASS_REGULAR_EXPRESSION "error: [^\n]*kiln: [^\n]*${message}"
    FAIL_REGULAR_EXPRESSION "error: .*error: ;${thirty_lines}")
endfunction()

kiln_add_launch_misuse("too few arguments" "queue.launch(k, grid(1), a, a)" "wrong number of arguments")
kiln_add_launch_misuse("a float for an integer" "queue.compile(k)(grid(1), a, a, 1.5)" "static_cast")
kiln_add_launch_misuse("an array for a value" "queue.launch(k, grid(1), a, a, a)" "array was passed for a Val")
kiln_add_launch_misuse("a value for an array" "queue.launch(k, grid(1), 1, a, a)" "pass an Array")
kiln_add_launch_misuse("host vectors" "queue.launch(k, grid(1), host, host, 1)" "copy it to the device")
kiln_add_launch_misuse("other elements" "queue.launch(k, grid(1), ints, a, 1)" "element type differs")
kiln_add_launch_misuse("a const array" "queue.launch(k, grid(1), fixed, a, 1)" "pass a writable one")
kiln_add_launch_misuse("a const slice" "queue.launch(k, grid(1), fixed.slice(0, 1), a, 1)" "pass a writable one")
kiln_add_launch_misuse("a slice for a pointer" "queue.launch(k, grid(1), a, a.slice(0, 1), 1)" "parameter a Span")
kiln_add_launch_misuse("a number for local memory" "queue.launch(scratch, grid(1), 64)" "pass local_memory")
kiln_add_launch_misuse("a write to a const slice" "fixed.slice(0, 1) = a" "read-only")
