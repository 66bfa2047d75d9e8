find_package(nlohmann_json REQUIRED)
kiln_add_test_program(bundle)
target_link_libraries(test_bundle PRIVATE nlohmann_json::nlohmann_json)

find_program(KILN_LLVM_SPIRV llvm-spirv-15)
if(NOT KILN_LLVM_SPIRV)
  message(STATUS "llvm-spirv-15 was not found, so the tests of SPIR-V check only the message for that")
endif()
target_compile_definitions(test_bundle PRIVATE KILN_HAS_SPIRV=$<BOOL:${KILN_LLVM_SPIRV}>)

kiln_add_kernels(faulty_kernels SOURCES inputs/kernels.cpp)
set_target_properties(faulty_kernels PROPERTIES EXCLUDE_FROM_ALL ON)
add_test(NAME "bundle:a bad kernel fails the build, which names its C++ line"
  COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target faulty_kernels)
set_tests_properties("bundle:a bad kernel fails the build, which names its C++ line" PROPERTIES RUN_SERIAL ON
  PASS_REGULAR_EXPRESSION "inputs/kernels.cpp:8: error: kernel 'faulty' is not valid.*undefined.*(Error|stopped)")

# The launchers of these kernels are tested here, and timed in kiln_bench.
enable_language(C)
kiln_add_kernels(samples SOURCES inputs/samples.cpp)
target_include_directories(samples_generator PRIVATE ${PROJECT_SOURCE_DIR}/generator)
target_compile_options(samples_launch PRIVATE -O2)
target_link_libraries(test_bundle PRIVATE samples_launch)
target_compile_definitions(test_bundle PRIVATE SAMPLES_FOLDER="$<TARGET_PROPERTY:samples,KILN_FOLDER>")
if(NOT CMAKE_CROSSCOMPILING)
  add_test(NAME "bundle:launchers compile as C99, as C++ and for Windows" COMMAND ${CMAKE_COMMAND}
    -DNAME=samples -DFROM=$<TARGET_PROPERTY:samples,KILN_FOLDER> -DTO=${CMAKE_CURRENT_BINARY_DIR}/alone
    -DHEADERS=${OpenCL_INCLUDE_DIR} -P ${PROJECT_SOURCE_DIR}/examples/shipped/build-alone.cmake)
endif()
