add_executable(porting porting.cpp)
target_link_libraries(porting PRIVATE kiln::kiln)
target_compile_definitions(porting PRIVATE FIR_FILE="${CMAKE_CURRENT_SOURCE_DIR}/fir.cl")
# It spends its time in the compiler and the driver, so optimizing it would only slow the build.
target_compile_options(porting PRIVATE -O0)

if(KILN_BUILD_TESTS)
  add_test(NAME "example: porting" COMMAND porting)
endif()
